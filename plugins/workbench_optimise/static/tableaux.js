// Walking through the tableaux, one at a time.

import { all, button, make } from "../../static/dom.js";
import * as state from "../../static/state.js";

export default function (panel) {
  const tableaux = all("[data-block^=tableau_]", panel.view);
  if (!tableaux.length) return;
  const steps = tableaux.map(({ dataset: { block } }) =>
    all(`[data-block=${block}], [data-block=${block.replace("tableau", "remark")}]`, panel.view));
  const place = make("span", { className: "muted", role: "status" });
  let current = Math.min(Math.max(0, Number(state.read("step")) || 0), steps.length - 1);
  const [previous, next] = [button("Previous", () => move(-1)), button("Next", () => move(1))];

  function move(change) {
    current += change;
    state.write("step", current);
    show();
  }

  function show() {
    for (const section of steps.flat()) section.hidden = !steps[current].includes(section);
    previous.disabled = current === 0;
    next.disabled = current === steps.length - 1;
    place.textContent = `Tableau ${current + 1} of ${steps.length}`;
  }

  tableaux[0].before(make("p", { className: "buttons" }, previous, next, place));
  show();
}
