// A plan's tables, to edit. Saving uploads them as a new plan, which the server reads and checks like any file.

import { get, upload } from "../../static/api.js";
import { all, button, guarded, make, words } from "../../static/dom.js";

const MAX_CELLS = 6000;

const shown = (value) => (typeof value === "number" ? Number(value.toPrecision(Math.abs(value) < 1000 ? 6 : 12)) : value ?? "");

/** Text that is no number goes to the server as it is, which knows the words and names the rest. */
function numberOf(text) {
  if (!text.trim()) return null;
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

export default async function (panel) {
  const { plan: given, figures } = await get(`api/results/${panel.id}`);
  const { version, periods, products, resources, usage } = given;
  const owners = { product: products, resource: resources };
  const cells = [...products, ...resources, ...usage].flatMap(Object.values).flat().length;
  if (cells > MAX_CELLS) {
    panel.extras.append(make("p", { className: "muted" }, "This plan is too large to edit here. Download it as XLSX."));
    return;
  }

  // A row of usage follows its product and its resource through a renaming, whatever names are typed on the way.
  const links = new Map();
  const link = (row, owner) =>
    links.set(row, { ...links.get(row), [owner]: owners[owner].find((other) => other[owner] === row[owner]) });
  const usageOf = (holder, owner) => usage.filter((row) => links.get(row)?.[owner] === holder);
  for (const row of usage) Object.keys(owners).forEach((owner) => link(row, owner));

  function draw() {
    const tables = Object.entries(owners).flatMap(([owner, rows]) => tablesOf(owner, rows));
    const hours = grid(["Product", "Resource", "Hours a unit"], usage, (row) =>
      ["product", "resource", "hours"].map((key) => cell(row, key, `${words(key)} of ${row.product ?? "a new row"} on ${row.resource ?? "…"}`)));
    const add = button("Add a row", () => (usage.push({}), draw()), { className: "quiet" });
    const save = button("Save and solve", guarded(solve), { className: "primary" });
    panel.view.replaceChildren(make("p", { className: "buttons" }, save), ...tables, make("h3", {}, "Usage"), hours, add);
  }

  function tablesOf(owner, rows) {
    const used = [...new Set(rows.flatMap(Object.keys))].filter((key) => key !== owner);
    const varying = used.filter((key) => rows.some((row) => Array.isArray(row[key])));
    const fixed = used.filter((key) => !varying.includes(key));
    const table = grid([owner, ...fixed].map(words), rows, (row) =>
      [owner, ...fixed].map((key) => cell(row, key, `${words(key)} of ${row[owner] || `the new ${owner}`}`)));
    const unused = Object.keys(figures).filter((key) => figures[key].owner === owner && !used.includes(key));
    const steady = periods.length > 1 ? fixed.filter((key) => figures[key]?.varies ?? true) : [];
    const spread = (key) => rows.forEach((row) => Array.isArray(row[key]) || (row[key] = periods.map(() => row[key])));
    varying.forEach(spread);
    const controls = make("p", { className: "buttons" },
      button(`Add a ${owner}`, () => (rows.push({ [owner]: "" }), draw()), { className: "quiet" }),
      menu("Add a figure", unused, (key) => rows.forEach((row) => (row[key] = startOf(key)))),
      menu("Vary by period", steady, spread));
    const byPeriod = varying.flatMap((key) => [
      make("h3", {}, words(key)),
      grid([words(owner), ...periods], rows, (row) =>
        [row[owner], ...periods.map((period, position) => cell(row[key], position, `${words(key)} of ${row[owner]} in ${period}`, key))], false),
    ]);
    return [make("h3", {}, `${words(owner)}s`), table, controls, ...byPeriod];
  }

  /** A new figure starts as what held without it. Where even a 0 can change the answer, it must be typed. */
  function startOf(figure) {
    return ["price", "min_demand", "overtime_cost"].includes(figure) ? null : figures[figure].default;
  }

  function menu(title, keys, choose) {
    const onchange = ({ target }) => (choose(target.value), draw());
    const choices = keys.map((key) => make("option", { value: key }, words(key)));
    return keys.length ? make("select", { onchange, ariaLabel: title }, make("option", {}, `${title}…`), ...choices) : "";
  }

  function grid(headings, rows, cellsOf, removable = true) {
    const line = (tag, contents) => make("tr", {}, ...contents.map((content) => make(tag, {}, content)));
    const remove = (position) => button("×", () => (drop(rows, position), draw()), { className: "quiet", ariaLabel: "Remove the row" });
    const lines = rows.map((row, position) => line("td", [...cellsOf(row), removable ? remove(position) : ""]));
    const table = make("table", { className: "grid" }, make("thead", {}, line("th", [...headings, ""])), make("tbody", {}, ...lines));
    return make("div", { className: "scroll" }, table);
  }

  /** A product or a resource takes its usage with it. */
  function drop(rows, position) {
    const [gone] = rows.splice(position, 1);
    const owner = Object.keys(owners).find((key) => owners[key] === rows);
    if (owner) for (const row of usageOf(gone, owner)) usage.splice(usage.indexOf(row), 1);
  }

  /** Only a figure that can be absent, such as a closing stock, may be left empty. */
  function cell(holder, key, ariaLabel, figure = key) {
    const isName = key in owners;
    const required = figures[figure]?.default !== null;
    const oninput = ({ target: { value } }) => {
      holder[key] = isName ? value : numberOf(value);
      if (!isName) return;
      if (owners[key].includes(holder)) usageOf(holder, key).forEach((row) => (row[key] = value));
      else link(holder, key);
    };
    const input = make("input", { value: shown(holder[key]), oninput, ariaLabel, required, className: isName ? "name" : "" });
    if (!required) input.placeholder = "none";
    input.dataset.remedy = isName ? "a name" : figures[figure]?.may_be_unlimited ? "a number, 0 or 'unlimited'" : "a number, or 0";
    return input;
  }

  async function solve() {
    const empty = all("input:required", panel.view).find((input) => !input.value.trim());
    if (empty) {
      empty.focus();
      throw new Error(`${empty.ariaLabel} is empty. Write ${empty.dataset.remedy}.`);
    }
    const name = `${document.querySelector("h1").textContent.replace(/( \(edited\))?(\.\w+)?$/, "")} (edited).json`;
    const saved = await upload(new Blob([JSON.stringify({ version, periods, products, resources, usage })]), name);
    location = `?item=${saved.id}&tab=solution`;
  }

  draw();
}
