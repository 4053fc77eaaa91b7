// The first page. The address holds the open file and its reader's options: #id=…&case=…

import { call, get, post } from "./api.js";

const $ = (selector) => document.querySelector(selector);
const sections = document.querySelectorAll("[data-analyser]");
let visit = 0;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function attempt(status, work) {
  $("#status").textContent = status;
  $("#error").hidden = true;
  try {
    await work();
  } catch (error) {
    Object.assign($("#error"), { textContent: error.message, hidden: false });
    for (const option of error.options ?? []) {
      $("#reading").open = true;
      $("form").elements[option.replace("log.", "")]?.setAttribute("aria-invalid", "true");
    }
  }
  if ($("#status").textContent === status) $("#status").textContent = "";
}

function upload(file) {
  const body = new FormData();
  body.append("file", file);
  return attempt(`Uploading ${file.name}…`, async () => open(await post("api/files", body)));
}

function open(file) {
  location.hash = new URLSearchParams({ id: file.id });
}

async function showAddress() {
  const thisVisit = ++visit;
  const log = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const files = await get("api/files");
  $("#files").replaceChildren(...files.map(({ id, name }) =>
    element("li", {}, element("a", { href: `#id=${id}`, ariaCurrent: id === log.id }, name))));
  $("#welcome").hidden = Boolean(log.id);
  $("#log").hidden = !log.id;
  $("#name").textContent = files.find(({ id }) => id === log.id)?.name ?? "";
  for (const field of $("#options").querySelectorAll("[name]")) {
    field.value = log[field.name] === "" ? "''" : log[field.name] ?? "";
    field.removeAttribute("aria-invalid");
  }
  for (const section of sections) section.replaceChildren();
  if (!log.id) return;

  const notesShown = new Set();
  const able = await get(`api/files/${encodeURIComponent(log.id)}/analysers`);
  // A workbook may hold a log or a plan, and only reading it tells which.
  const isPlan = able.includes("plan") && (!able.includes("summary") || await holdsPlan(log.id));
  const fitting = [...sections].filter(({ dataset: { analyser, takes } }) => able.includes(analyser)
    && (isPlan ? takes === "plan" : takes !== "plan" && !(takes && able.includes("summary"))));
  $("#reading").hidden = isPlan || !able.includes("summary");
  for (const section of fitting) {
    const content = await result(section.dataset, log, notesShown).catch((error) => {
      // What stops the first analyser is wrong with the file; a later one may be alone in refusing it.
      if (section === fitting[0] && thisVisit === visit) throw error;
      return [element("p", { className: "refusal" }, `${section.ariaLabel}: ${error.message}`)];
    });
    if (thisVisit !== visit) return;
    section.replaceChildren(...content);
  }
}

function holdsPlan(id) {
  return post("api/analysers/show_program", { program: id })
    .then(() => true, (error) => !error.message.includes("has no products"));
}

async function result({ analyser, takes = "log" }, file, notesShown) {
  const { id, formats } = await post(`api/analysers/${analyser}`, { [takes]: file });
  const page = await (await call(`api/results/${id}?format=html`)).text();
  // The page's own <style> is left behind: ours has the same rules, and the policy forbids inline ones.
  const view = element("div", { innerHTML: page.slice(page.indexOf("</style>") + 8) }).firstElementChild;
  for (const note of view.querySelectorAll(".note")) {
    if (notesShown.has(note.textContent)) note.remove();
    notesShown.add(note.textContent);
  }
  // Below a picture, its tables wait to be asked for.
  for (const table of view.querySelectorAll("figure ~ .scroll")) {
    const title = table.previousElementSibling;
    title.replaceWith(element("details", {}, element("summary", {}, title.textContent), table));
  }
  const links = formats.map((format) =>
    element("a", { href: `api/results/${id}?format=${format}`, download: "" }, format.toUpperCase()));
  return [view, element("nav", { ariaLabel: "Downloads" }, "Download", ...links)];
}

function field(name, schema) {
  const { type, enum: choices = type === "boolean" ? ["true", "false"] : null } = schema.anyOf?.[0] ?? schema;
  const automatic = schema.default ?? "automatic";
  const input = choices
    ? element("select", { name }, new Option(automatic, ""),
      ...choices.filter((choice) => choice !== automatic).map((choice) => new Option(choice)))
    : element("input", { name, placeholder: automatic });
  return element("label", {}, schema.title, input, element("small", {}, schema.description));
}

$("#file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await upload(target.files[0]);
  target.value = "";
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (event.dataTransfer.files.length) upload(event.dataTransfer.files[0]);
});
addEventListener("click", ({ target }) => target.closest("figure")?.classList.toggle("zoomed"));
addEventListener("hashchange", () => attempt("Analysing…", showAddress));
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const id = new URLSearchParams(location.hash.slice(1)).get("id");
  const filled = [...new FormData(event.target)].filter(([, value]) => value);
  location.hash = new URLSearchParams([["id", id], ...filled.map(([name, value]) => [name, value === "''" ? "" : value])]);
});

attempt("Loading…", async () => {
  const [samples, api] = await Promise.all([get("api/samples"), get("openapi.json")]);
  $("#samples").append(...samples.map((name) => {
    const onclick = () => attempt("Opening…", async () => open(await post(`api/samples/${name}`, {})));
    return element("li", {}, element("button", { onclick }, `${name.replaceAll("_", " ")} (synthetic)`));
  }));
  const { id, ...options } = api.components.schemas.summary_log.properties;
  $("#options").append(...Object.entries(options).map(([name, schema]) => field(name, schema)));
  await showAddress();
});
