// A panel calls one analyser on the page's item, and shows its result.

import { analyse, get, send } from "./api.js";
import { all, guarded, make } from "./dom.js";
import { fill, optionsOf } from "./form.js";
import * as state from "./state.js";

const main = document.querySelector("main");

export function reference() {
  const through = state.filters().map((options) => ({ analyser: "filter", options }));
  return { id: main.dataset.item, through };
}

export class Panel {
  constructor(section, others) {
    Object.assign(this, section.dataset, { section, others, fed: JSON.parse(section.dataset.fed ?? "{}"), turn: 0 });
    for (const part of ["form", "footer", ".working", ".view", ".extras", "p.error[role]"]) {
      this[part.match(/\w+(?=\[|$)/)[0]] = section.querySelector(part);
    }
    this.form?.addEventListener("submit", (event) => {
      event.preventDefault();
      this.choose(optionsOf(this.form));
    });
    if (this.waits === undefined) this.form?.addEventListener("change", () => this.form.requestSubmit());
    this.action("keep", (control) => (control.textContent = "Kept"));
    this.action("use", () => (location = `?item=${this.id}&tab=more`));
  }

  get options() {
    return state.read(this.name);
  }

  action(name, then) {
    const control = this.footer.querySelector(`[data-action=${name}]`);
    control.onclick = guarded(async () => {
      await send("PATCH", `api/results/${this.id}`, {});
      then(control);
    });
  }

  choose(options, amends) {
    state.write(this.name, options, amends);
    this.run();
    for (const each of this.others) if (Object.values(each.fed).includes(this.name)) each.renew().run();
  }

  /** What was chosen for another model means nothing for this one. */
  renew() {
    if (this.behaviour === "game") state.write(this.name, null, true);
    return this;
  }

  /** Follow the URL. */
  restore() {
    if (this.form) fill(this.form, this.options ?? {});
    if (this.waits === undefined || this.options) this.drawn = this.run();
    else this.clear();
  }

  clear(message = "") {
    this.turn++;
    this.section.ariaBusy = "false";
    Object.assign(this.error, { hidden: !message, textContent: message });
    this.working.hidden = this.footer.hidden = true;
    this.view.replaceChildren();
    this.extras.replaceChildren();
  }

  async run() {
    const turn = ++this.turn;
    this.section.ariaBusy = "true";
    this.tell({});
    try {
      const id = await (this.outcome = this.result ?? this.request(turn));
      const view = await get(`api/results/${id}/view`);
      if (turn !== this.turn) return;
      this.id = id;
      this.show(view);
      await this.shown?.();
      if (turn === this.turn) this.section.ariaBusy = "false";
    } catch (error) {
      if (turn === this.turn) this.clear(error.message);
    }
  }

  async request(turn) {
    const body = { ...this.options, ...(this.takes && { [this.takes]: reference() }) };
    for (const [parameter, name] of Object.entries(this.fed)) {
      body[parameter] = await this.others.find((each) => each.name === name).outcome?.catch(() => {});
      if (!body[parameter]) throw new Error("This needs the model above.");
    }
    let wanted = true;
    const follow = (job) => {
      if (turn === this.turn) this.tell(job, () => (wanted = false));
      return wanted && turn === this.turn;
    };
    return analyse(this.analyser, body, { keep: this.behaviour === "kept", follow });
  }

  tell({ queued, task, share }, cancel) {
    const [bar, text, control] = this.working.children;
    if (share) bar.value = share;
    else bar.removeAttribute("value");
    text.textContent = queued ? "Waiting for a free worker" : task || "Working";
    Object.assign(control, { hidden: !cancel, onclick: cancel });
    this.error.hidden = true;
    this.working.hidden = !cancel && this.view.hasChildNodes();
  }

  show({ html, formats, python, command }) {
    this.view.innerHTML = html; // The server has escaped every text in it.
    this.extras.replaceChildren();
    this.working.hidden = true;
    this.footer.hidden = false;
    const links = formats.map((format) =>
      make("a", { href: `api/results/${this.id}?format=${format}`, download: "" }, format.toUpperCase()));
    const downloads = this.footer.querySelector(".downloads");
    downloads.replaceChildren(downloads.firstChild, ...links);
    Object.assign(this.footer.querySelector("[data-action=keep]"), {
      textContent: "Keep",
      hidden: Boolean(this.result) || this.behaviour === "kept",
    });
    for (const lines of all("[data-lines]", this.footer)) lines.textContent = { python, command }[lines.dataset.lines];
    this.footer.querySelector("details").hidden = !python;
    if (main.dataset.kind === "log" && !this.result) this.suitLog();
  }

  /** The import's notes have a tab of their own, and a case's id leads to its timeline. */
  suitLog() {
    const known = JSON.parse(main.dataset.notes);
    all(".note", this.view).filter((note) => known.includes(note.textContent)).forEach((note) => note.remove());
    for (const table of all("table", this.view)) {
      if (table.tHead.rows[0].cells[0].textContent.toLowerCase() !== "case") continue;
      for (const cell of all("td:first-child", table)) {
        const query = { item: main.dataset.item, tab: "cases", timeline: JSON.stringify({ case: cell.textContent }) };
        const link = make("a", { href: `?${new URLSearchParams(query)}` }, cell.textContent);
        link.dataset.carries = "";
        cell.replaceChildren(link);
      }
    }
    state.carry();
  }
}
