// On every tab of a log: a case's id leads to its timeline, and a filter's sequence is written with arrows.

import { all, make } from "../../static/dom.js";
import { separators } from "../../static/filters.js";
import { carry, item } from "../../static/state.js";

function linkCases({ detail: panel }) {
  if (panel.result) return; // A stored result has no log behind it.
  for (const cell of all("td.case", panel.view)) {
    const query = { item: item.id, tab: "cases", timeline: JSON.stringify({ case_id: cell.textContent }) };
    const link = make("a", { href: `?${new URLSearchParams(query)}` }, cell.textContent);
    link.dataset.carries = "";
    cell.replaceChildren(link);
  }
  carry();
}

export default function () {
  separators.sequence = " → ";
  addEventListener("panelshown", linkCases);
}
