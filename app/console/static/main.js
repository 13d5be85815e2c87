// The console's pages, by address. All are loaded at once, so that a link works while the service is away.

import datasetPage from "./dataset/page.js";
import homePage from "./home/page.js";
import jobPage from "./job/page.js";
import modelPage from "./model/page.js";
import playgroundPage from "./playground/page.js";
import { startRouter } from "./shell/router.js";

startRouter([
  ["", homePage],
  ["datasets/:id", datasetPage],
  ["jobs/:id", jobPage],
  ["models/:id/:tab?", modelPage],
  ["playground", playgroundPage],
]);
