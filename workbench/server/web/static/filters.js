// An item's filters as chips, and its headline figures. Filters apply to every view.

import { analyse, get } from "./api.js";
import { all, button, guarded, make, words } from "./dom.js";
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
    const text = button(chipText(options), guarded(() => edit(position)), { className: "text", title: "Change this filter" });
    return make("li", {}, text, button("×", remove, { ariaLabel: `Remove the filter ${chipText(options)}` }));
  });
  document.querySelector("#chips").replaceChildren(...chips);
}

function headlineOf(filters) {
  const { headline, takes } = document.querySelector("#headline").dataset;
  return headline && analyse(headline, { [takes]: state.reference(filters) });
}

export async function showHeadline() {
  const turn = ++latestTurn, made = headlineOf(state.filters());
  if (!made) return;
  const html = await made
    .then(async (id) => (await get(`api/results/${id}/view`)).html)
    .catch(() => ""); // The panels say what is wrong.
  if (turn !== latestTurn) return;
  const parsed = make("template", { innerHTML: html }).content;
  document.querySelector("#headline .view").replaceChildren(parsed.querySelector("dl") ?? "");
}

/** Change the filter at a position, or add one past the last. One that is refused stays in its form, with the reason. */
function edit(position) {
  const dialog = document.querySelector("#new-filter");
  const form = dialog.querySelector("form"), error = dialog.querySelector(".error");
  const earlier = state.filters()[position] ?? {};
  fill(form, earlier);
  // A field that is left alone keeps its value, since ticks cannot show the order of a sequence.
  const filled = optionsOf(form);
  const entered = () => Object.fromEntries(Object.entries(optionsOf(form)).map(([name, value]) =>
    [name, JSON.stringify(value) === JSON.stringify(filled[name]) ? earlier[name] : value]));
  for (const folded of all(".more", form)) folded.open = Boolean(folded.querySelector("[data-set]"));
  error.hidden = true;
  form.onsubmit = async (event) => {
    if (event.submitter?.value !== "yes") return;
    event.preventDefault();
    form.ariaBusy = "true";
    try {
      const options = entered(), chosen = Object.keys(options).length ? [options] : [];
      await headlineOf([...state.filters().slice(0, position), ...chosen]);
      if (dialog.open) change(state.filters().toSpliced(position, 1, ...chosen));
      dialog.close();
    } catch ({ message }) {
      Object.assign(error, { hidden: false, textContent: message }).scrollIntoView({ block: "nearest" });
    }
    form.ariaBusy = "false";
  };
  dialog.showModal();
}

document.querySelector("#add-filter")?.addEventListener("click", guarded(() => edit(state.filters().length)));
