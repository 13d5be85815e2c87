// A comparison's result in words, winner first.

import { percent } from "../ui/format.js";
import { METRICS } from "../ui/metrics.js";
import { FAMILIES } from "./families.js";

const CLEAR = 0.95; // a chance of being best from which a lead is called clear

const list = new Intl.ListFormat("en-GB");
const title = ({ name }) => FAMILIES[name] ?? name;

export function headline({ families, metric, baseline_accuracy }) {
  const scored = families.filter(({ scores }) => scores);
  const [best, next] = scored;
  const leaders = scored.filter(({ rank }) => rank === 1);
  const served = scored.find((family) => family.served);
  const score = ({ scores }) => METRICS[metric].format(scores[metric]);
  const result = `${METRICS[metric].title.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase())} ${score(best)}`;

  function lead() {
    if (!next) return `Only ${title(best)} was scored, with ${result}.`;
    if (leaders.length > 1) return `${list.format(leaders.map(title))} tie for first, with ${result}.`;
    const [chance] = best.rank_probabilities;
    const certainty = `Its lead ${chance >= CLEAR ? "is clear" : "may be luck"}: its chance of being best is ${percent(chance)}.`;
    return `${title(best)} is first, with ${result} against ${score(next)} for ${title(next)}. ${certainty}`;
  }

  return [
    lead(),
    !served && "No family that svmd serves was scored.",
    served?.rank > 1 && `The best that svmd serves is ${title(served)}, with ${score(served)}.`,
    metric === "accuracy" && best.scores.accuracy <= baseline_accuracy && "No family beats always answering with the commonest class.",
  ].filter(Boolean).join(" ");
}
