// A program as text: the page's file, or a new one.

import { call, upload } from "../../static/api.js";
import { guarded, make } from "../../static/dom.js";
import { item } from "../../static/state.js";

const MAX_BYTES = 200_000;
const EXAMPLE = `max 3 soldiers + 2 trains
finishing: 2 soldiers + trains <= 100
carpentry: soldiers + trains <= 80
demand: soldiers <= 40`;

export default async function (place) {
  const isNew = !item.id;
  if (!isNew && (!item.fileName || item.bytes > MAX_BYTES)) return;
  const text = make("textarea", { rows: isNew ? 10 : 7, spellcheck: false, required: true });
  const caption = make("span", {}, isNew ? "Type it as in a textbook, or in the LP format" : "The model");
  const buttons = make("p", { className: "buttons" }, make("button", { className: "primary" }, "Solve"));
  if (!isNew) buttons.append(make("span", { className: "muted" }, "A change is saved as a new file."));
  const form = make("form", { className: "card" }, make("label", { className: "field code" }, caption, text), buttons);
  form.onsubmit = guarded(async (event) => {
    event.preventDefault();
    if (!isNew && text.value === text.defaultValue) return;
    location = `?item=${(await upload(new Blob([text.value]), item.fileName ?? "program.lp")).id}`;
  });
  place.append(form);
  text.defaultValue = isNew ? EXAMPLE : await (await call(`api/files/${item.id}`)).text();
  form.hidden = /[\0\ufffd]/.test(text.value); // It is packed, or in an encoding that editing would spoil.
}
