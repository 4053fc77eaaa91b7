// A plan's tables, to edit. Saving uploads them as a new plan, which the server reads and checks like any file.

import { get, upload } from "./api.js";
import { button, guarded, make, words } from "./dom.js";

const MAX_CELLS = 6000;

export async function plan(panel) {
  const { plan: given, figures } = await get(`api/results/${panel.id}`);
  const { version, periods, products, resources, usage } = given;
  const owners = { product: products, resource: resources };
  const cells = [...products, ...resources, ...usage].flatMap(Object.values).flat().length;
  if (cells > MAX_CELLS) {
    panel.extras.append(make("p", { className: "muted" }, "This plan is too large to edit here. Download it as XLSX."));
    return;
  }

  function draw() {
    const tables = Object.entries(owners).flatMap(([owner, rows]) => tablesOf(owner, rows));
    const hours = grid(["Product", "Resource", "Hours a unit"], usage, (row) =>
      ["product", "resource", "hours"].map((key) => cell(row, key, `${words(key)} of ${row.product} on ${row.resource}`)));
    const add = button("Add a row", () => (usage.push({}), draw()), { className: "quiet" });
    const save = button("Save and solve", guarded(solve), { className: "primary" });
    panel.view.replaceChildren(make("p", { className: "buttons" }, save), ...tables, make("h3", {}, "Usage"), hours, add);
  }

  function tablesOf(owner, rows) {
    const used = [...new Set(rows.flatMap(Object.keys))].filter((key) => key !== owner);
    const varying = used.filter((key) => rows.some((row) => Array.isArray(row[key])));
    const fixed = used.filter((key) => !varying.includes(key));
    const table = grid([owner, ...fixed].map(words), rows, (row) =>
      [owner, ...fixed].map((key) => cell(row, key, `${words(key)} of ${row[owner]}`)));
    const unused = Object.keys(figures).filter((key) => figures[key].owner === owner && !used.includes(key));
    const steady = periods.length > 1 ? fixed.filter((key) => figures[key]?.varies ?? true) : [];
    const spread = (key) => rows.forEach((row) => Array.isArray(row[key]) || (row[key] = periods.map(() => row[key])));
    varying.forEach(spread);
    const controls = make("p", { className: "buttons" },
      button(`Add a ${owner}`, () => (rows.push({ [owner]: "" }), draw()), { className: "quiet" }),
      menu("Add a figure", unused, (key) => rows.forEach((row) => (row[key] = null))),
      menu("Vary by period", steady, spread));
    const byPeriod = varying.flatMap((key) => [
      make("h3", {}, words(key)),
      grid([words(owner), ...periods], rows, (row) =>
        [row[owner], ...periods.map((period, at) => cell(row[key], at, `${words(key)} of ${row[owner]} in ${period}`))], false),
    ]);
    return [make("h3", {}, `${words(owner)}s`), table, controls, ...byPeriod];
  }

  function menu(title, keys, choose) {
    const onchange = ({ target }) => (choose(target.value), draw());
    const choices = keys.map((key) => make("option", { value: key }, words(key)));
    return keys.length ? make("select", { onchange, ariaLabel: title }, make("option", {}, `${title}…`), ...choices) : "";
  }

  function grid(headings, rows, cellsOf, removable = true) {
    const line = (tag, contents) => make("tr", {}, ...contents.map((each) => make(tag, {}, each)));
    const remove = (at) => button("×", () => (drop(rows, at), draw()), { className: "quiet", ariaLabel: "Remove the row" });
    const lines = rows.map((row, at) => line("td", [...cellsOf(row), removable ? remove(at) : ""]));
    const table = make("table", { className: "grid" }, make("thead", {}, line("th", [...headings, ""])), make("tbody", {}, ...lines));
    return make("div", { className: "scroll" }, table);
  }

  /** A product or a resource takes its usage with it. */
  function drop(rows, at) {
    const [gone] = rows.splice(at, 1);
    const owner = Object.keys(owners).find((each) => owners[each] === rows);
    if (owner) usage.splice(0, Infinity, ...usage.filter((row) => row[owner] !== gone[owner]));
  }

  function cell(holder, key, ariaLabel) {
    const isName = key in owners;
    const shown = typeof holder[key] === "number" ? Number(holder[key].toPrecision(6)) : holder[key] ?? "";
    const oninput = ({ target: { value } }) => {
      if (owners[key]?.includes(holder)) {
        for (const row of usage) if (row[key] === holder[key]) row[key] = value;
      }
      holder[key] = isName ? value : !value.trim() ? null : Number.isFinite(Number(value)) ? Number(value) : value;
    };
    return make("input", { value: shown, oninput, ariaLabel, className: isName ? "name" : "" });
  }

  async function solve() {
    const name = `${document.querySelector("h1").textContent.replace(/( \(edited\))?(\.\w+)?$/, "")} (edited).json`;
    const saved = await upload(new Blob([JSON.stringify({ version, periods, products, resources, usage })]), name);
    location = `?item=${saved.id}&tab=solution`;
  }

  draw();
}
