// The state of a page is its URL: the filters, and each panel's options, as JSON.

import { all } from "./dom.js";

const { item: id, fileName, bytes, filters: filteredBy, notes } = document.querySelector("main").dataset;

/** What the page is about. `filteredBy` is the analyser that its filters call, and a result has no `fileName`. */
export const item = { id, fileName, bytes: Number(bytes), filteredBy, notes: JSON.parse(notes ?? "[]") };

export function read(key) {
  try {
    return JSON.parse(new URLSearchParams(location.search).get(key));
  } catch {
    return null;
  }
}

/** Change the URL. A change is a step of the browser's history, unless it `amends` the last. */
export function write(key, value, amends = false) {
  const url = new URL(location);
  if (value === null) url.searchParams.delete(key);
  else url.searchParams.set(key, JSON.stringify(value));
  if (url.href !== location.href) history[amends ? "replaceState" : "pushState"](null, "", url);
  carry();
}

export function filters() {
  const given = read("filters");
  return item.filteredBy && Array.isArray(given) ? given.filter(Boolean) : [];
}

/** Return the item, with its filters or with others, as an analyser's data. */
export const reference = (steps = filters()) => ({ id, through: steps.map((options) => ({ analyser: filteredBy, options })) });

/** Let the links to the item's other views take the filters along. */
export function carry() {
  for (const link of all("a[data-carries]")) {
    const url = new URL(link.href);
    if (filters().length) url.searchParams.set("filters", JSON.stringify(filters()));
    else url.searchParams.delete("filters");
    link.href = url;
  }
}
