// The process map: a click on an activity or a path shows its figures and offers filters.

import { get } from "../../static/api.js";
import { offer } from "../../static/canvas.js";
import { all, button, make } from "../../static/dom.js";
import { addFilter } from "../../static/filters.js";
import { label } from "../../static/form.js";
import { item } from "../../static/state.js";

export default async function (panel) {
  const figure = panel.view.querySelector("figure");
  const result = await get(`api/results/${panel.id}`);
  for (const slider of all("[type=range]:not([data-set])", panel.form)) {
    slider.value = result.map.shares[slider.dataset.field];
    label(slider);
  }
  if (!figure) return;
  offer(figure, ({ node, source, target, text }, part) => {
    const [title, figures, filters] = node ? ofNode(node, result) : ofPath(source, target, text, result);
    return title && (() => inspect(figure, part, title, figures, filters));
  });
}

function ofNode({ label: name, shape, detail }, { activities, starts, ends, map }) {
  if (shape !== "activity") return [];
  const figures = { "Events": activities[name], "Cases start here": starts[name], "Cases end here": ends[name] };
  if (map.by !== "count") figures["Working time"] = detail;
  return [name, figures, {
    "Only cases with it": { having: [name] },
    "Only cases without it": { without: [name] },
    "Hide its events": { hide: [name] },
  }];
}

function ofPath(source, target, text, { edges, starts, ends, map }) {
  const [from, to] = [source.label, target.label];
  const either = (filter) => ({ "Only cases with it": filter, "Only cases without it": { ...filter, invert: true } });
  if (source.shape === "start" && target.shape === "end") return [];
  if (source.shape === "start") return [`Start → ${to}`, { Cases: starts[to] }, either({ starts_with: [to] })];
  if (target.shape === "end") return [`${from} → End`, { Cases: ends[from] }, either({ ends_with: [from] })];
  const direct = edges.find((edge) => edge.source === from && edge.target === to);
  const figures = direct ? { Times: direct.count } : { "Through hidden activities": text };
  if (direct && map.by !== "count") figures[`Wait (${map.by})`] = text;
  return [`${from} → ${to}`, figures, either({ sequence: [from, to], ...(direct && { directly: true }) })];
}

function inspect(figure, part, title, figures, filters) {
  const close = () => {
    figure.querySelector(".inspector")?.remove();
    figure.querySelector(".chosen")?.classList.remove("chosen");
  };
  close();
  part.classList.add("chosen");
  const known = Object.entries(figures).filter(([, value]) => value);
  const facts = known.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value.toLocaleString("en"))));
  const offers = Object.entries(item.filteredBy ? filters : {}).map(([text, options]) => button(text, () => addFilter(options)));
  const closer = button("×", () => (close(), part.focus()), { className: "quiet close", ariaLabel: "Close" });
  const inspector = make("aside", { className: "inspector" }, make("h3", {}, title), make("dl", {}, ...facts), ...offers, closer);
  inspector.onkeydown = (event) => event.key === "Escape" && closer.click();
  figure.append(inspector);
  (offers[0] ?? closer).focus({ preventScroll: true });
}
