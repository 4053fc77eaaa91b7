// An item's filters as chips, and its headline figures. Filters apply to every view.

import { analyse, get } from "./api.js";
import { ask, button, guarded, make, words } from "./dom.js";
import { fill, optionsOf } from "./form.js";
import * as state from "./state.js";

/** By option: what stands between its values in a chip, if no comma. */
export const separators = {};

function change(filters) {
  state.write("filters", filters.length ? filters : null);
  dispatchEvent(new Event("statechange"));
}

export const addFilter = (options) => change([...state.filters(), options]);

function chipText(options) {
  const parts = Object.entries(options).map(([name, value]) =>
    value === true ? words(name) : `${words(name)}: ${[value].flat().join(separators[name] ?? ", ")}`);
  return parts.join(" · ");
}

let latestTurn = 0;

export function showChips() {
  const chips = state.filters().map((options, position) => {
    const remove = () => change(state.filters().toSpliced(position, 1));
    return make("li", {}, chipText(options), button("×", remove, { ariaLabel: `Remove the filter ${chipText(options)}` }));
  });
  document.querySelector("#chips").replaceChildren(...chips);
}

export async function showHeadline() {
  const { headline, takes } = document.querySelector("#headline").dataset;
  if (!headline) return;
  const turn = ++latestTurn;
  const html = await analyse(headline, { [takes]: state.reference() })
    .then(async (id) => (await get(`api/results/${id}/view`)).html)
    .catch(() => ""); // The panels say what is wrong.
  if (turn !== latestTurn) return;
  const parsed = make("template", { innerHTML: html }).content;
  document.querySelector("#headline .view").replaceChildren(parsed.querySelector("dl") ?? "");
}

document.querySelector("#add-filter")?.addEventListener("click", guarded(async () => {
  const dialog = document.querySelector("#new-filter");
  fill(dialog, {});
  if (await ask(dialog) && Object.keys(optionsOf(dialog)).length) addFilter(optionsOf(dialog));
}));
