// A log's filters as chips, and its headline figures. Filters apply to every view.

import { analyse, get } from "./api.js";
import { ask, button, guarded, make, words } from "./dom.js";
import { fill, optionsOf } from "./form.js";
import { reference } from "./panel.js";
import * as state from "./state.js";

function change(filters) {
  state.write("filters", filters.length ? filters : null);
  dispatchEvent(new Event("statechange"));
}

export const addFilter = (options) => change([...state.filters(), options]);

function spell(options) {
  const parts = Object.entries(options).map(([name, value]) =>
    value === true ? words(name) : `${words(name)}: ${[value].flat().join(name === "sequence" ? " → " : ", ")}`);
  return parts.join(" · ");
}

let turn = 0;

export function showChips() {
  const chips = state.filters().map((options, at) => {
    const remove = () => change(state.filters().toSpliced(at, 1));
    return make("li", {}, spell(options), button("×", remove, { ariaLabel: `Remove the filter ${spell(options)}` }));
  });
  document.querySelector("#chips").replaceChildren(...chips);
}

export async function showHeadline() {
  const own = ++turn;
  const html = await analyse("summary", { log: reference() })
    .then(async (id) => (await get(`api/results/${id}/view`)).html)
    .catch(() => ""); // The panels say what is wrong.
  if (own !== turn) return;
  const parsed = make("template", { innerHTML: html }).content;
  document.querySelector("#headline .view").replaceChildren(parsed.querySelector("dl") ?? "");
}

document.querySelector("#add-filter")?.addEventListener("click", guarded(async () => {
  const dialog = document.querySelector("#filter");
  fill(dialog, {});
  if (await ask(dialog) && Object.keys(optionsOf(dialog)).length) addFilter(optionsOf(dialog));
}));
