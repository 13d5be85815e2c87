// The console's pages, by address.

import { startRouter } from "./shell/router.js";

startRouter([
  ["", () => import("./home/page.js")],
  ["datasets/:id", () => import("./dataset/page.js")],
  ["jobs/:id", () => import("./job/page.js")],
  ["models/:id/:tab?", () => import("./model/page.js")],
  ["playground", () => import("./playground/page.js")],
]);
