// The way from a plan that was mined from a log to its own page.

import { button, guarded, make } from "../../static/dom.js";

export default function (panel) {
  const open = guarded(() => panel.open("tables"));
  panel.extras.append(make("p", {}, button("Edit and solve this plan", open, { className: "primary" })));
}
