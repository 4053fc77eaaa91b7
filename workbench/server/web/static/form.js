// Between the fields of a form and the options that they stand for. A field that is left alone gives none.

import { all } from "./dom.js";

const ticked = (field) => all("input:checked", field);

function valueOf(field) {
  const text = field.value?.trim();
  switch (field.dataset.control) {
    case "several":
      return ticked(field).map((box) => JSON.parse(box.value));
    case "lines":
      return text.split("\n").map((line) => line.trim()).filter(Boolean);
    case "checkbox":
      return field.checked === field.defaultChecked ? undefined : field.checked;
    case "select":
      return text ? JSON.parse(text) : undefined;
    case "text":
      return /^\{.*\}$/.test(text) ? JSON.parse(text) : text || undefined;
    default:
      return text && (field.type !== "range" || "set" in field.dataset) ? Number(text) : undefined;
  }
}

export function optionsOf(form) {
  const pairs = all("[data-field]", form).map((field) => [field.dataset.field, valueOf(field)]);
  return Object.fromEntries(pairs.filter(([, value]) => Array.isArray(value) ? value.length : value !== undefined));
}

export function fill(form, options) {
  for (const field of all("[data-field]", form)) {
    const value = options[field.dataset.field];
    const means = (choice) => choice.value && [value].flat().includes(JSON.parse(choice.value));
    const { control } = field.dataset;
    if (control === "several") all("input", field).forEach((box) => (box.checked = means(box)));
    else if (control === "select") field.selectedIndex = Math.max(0, [...field.options].findIndex(means));
    else if (control === "checkbox") field.checked = value ?? field.defaultChecked;
    else if (control === "lines") field.value = [value ?? []].flat().join("\n");
    else field.value = value ?? field.defaultValue;
    field.toggleAttribute("data-set", value !== undefined);
    label(field);
  }
}

export function label(field) {
  const output = field.closest(".field").querySelector("output");
  if (output) output.value = `${Math.round(field.value * 100)}%`;
  if (field.dataset.control === "several") {
    field.querySelector("summary").textContent = ticked(field).map((box) => JSON.parse(box.value)).join(", ") || "None";
  }
}

document.addEventListener("input", ({ target }) => {
  const field = target.closest("[data-field]");
  if (!field) return;
  field.dataset.set = "";
  label(field);
}, true);

document.addEventListener("click", ({ target }) => {
  for (const list of all(".several[open]")) list.open = list.contains(target);
});
