// The token game: a click on an enabled transition, or on its button, fires it.

import { get } from "../../static/api.js";
import { offer } from "../../static/canvas.js";
import { button, make } from "../../static/dom.js";

export default async function (panel) {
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
