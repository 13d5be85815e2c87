import { h } from "../ui/element.js";

export default function page() {
  return h("h1", "Model");
}
