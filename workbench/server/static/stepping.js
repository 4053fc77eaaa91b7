// Going step by step: firing the transitions of a net, and walking through the tableaux.

import { get } from "./api.js";
import { offer } from "./canvas.js";
import { all, button, make } from "./dom.js";
import * as state from "./state.js";

export async function game(panel) {
  const { fired, enabled } = await get(`api/results/${panel.id}`);
  const go = (ids) => () => {
    panel.resume = true;
    panel.choose({ fired: ids });
  };
  const moves = enabled.map(({ id, label, leads_to: next }) =>
    button(label ?? `Silent step${next.length ? ` to ${next.join(" or ")}` : ""}`, go([...fired, id]), { className: "move" }));
  const back = [["Undo", fired.slice(0, -1)], ["Start again", []]].map(([text, ids]) =>
    button(text, go(ids), { className: "quiet", disabled: !fired.length }));
  panel.extras.replaceChildren(make("p", { className: "buttons" }, ...moves, ...back));
  if (panel.resume) (moves[0] ?? back[1]).focus({ preventScroll: true });
  const figure = panel.view.querySelector("figure");
  if (figure) offer(figure, ({ node }) => enabled.some(({ id }) => id === node?.id) && go([...fired, node.id]));
}

export function steps(panel) {
  const headings = all("h3", panel.view).filter((each) => /^Tableau \d/.test(each.textContent));
  if (!headings.length) return;
  const parts = [...panel.view.children];
  const stepOf = (part) => headings.findLastIndex((each) => parts.indexOf(each) <= parts.indexOf(part));
  let at = Math.min(Math.max(0, Number(state.read("step")) || 0), headings.length - 1);
  const [previous, next] = [["Previous", -1], ["Next", 1]].map(([text, change]) => button(text, () => {
    state.write("step", (at += change));
    show();
  }));
  const place = make("span", { className: "muted", role: "status" });

  function show() {
    for (const part of parts) part.hidden = ![-1, at].includes(stepOf(part));
    previous.disabled = at === 0;
    next.disabled = at === headings.length - 1;
    place.textContent = `Tableau ${at + 1} of ${headings.length}`;
  }

  headings[0].before(make("p", { className: "buttons" }, previous, next, place));
  show();
}
