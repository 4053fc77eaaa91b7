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
  offer(figure, ({ node, source, target }, part) => {
    const [title, figures, filters] = node ? ofNode(node, result) : ofPath(source, target, part, result);
    return title && (() => inspect(figure, part, title, figures, filters));
  });
}

function ofNode({ label: name, shape, detail }, { by_activity: activities, working }) {
  if (shape !== "activity") return [];
  const own = activities.find(({ activity }) => activity === name);
  const figures = { "Events": own.count, "Cases start here": own.starts, "Cases end here": own.ends, "Open here": own.open };
  if (working) figures["Working time"] = timeIn(detail);
  const filters = {
    "Only cases with it": { having: [name] },
    "Only cases without it": { without: [name] },
    "Hide its events": { hide: [name] },
  };
  if (own.open) filters["Only cases open here"] = { where: [own.open_condition] };
  return [name, figures, filters];
}

/** A solid and a dashed arrow may join the same two activities, and each has its own figures and cases. */
function ofPath(source, target, part, { map }) {
  const [from, to] = [source, target].map(({ label, shape }) => (shape === "activity" ? label : null));
  const dashed = Boolean(part.querySelector("path[stroke-dasharray]"));
  const path = map.paths.find((path) => path.source === from && path.target === to && path.indirect === dashed);
  const figures = { Times: from !== null && to !== null && path.count, Cases: path.cases };
  if (path.seconds !== null) figures[`${dashed ? "Time" : "Wait"} (${map.by})`] = timeIn(part.querySelector("text").textContent);
  const filter = { where: [path.condition] };
  const filters = { "Only cases with it": filter, "Only cases without it": { ...filter, invert: true } };
  const title = `${source.label} → ${target.label}${dashed ? ", through hidden activities" : ""}`;
  return [title, figures, path.condition ? filters : {}];
}

/** The time in a label such as "3.5 days (120×)". */
const timeIn = (text) => text.match(/^(.+) \(/)?.[1].trim();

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
