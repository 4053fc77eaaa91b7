// A panel calls one analyser on the page's item, and shows its result.

import { analyse, get, send } from "./api.js";
import { makeCanvas } from "./canvas.js";
import { all, guarded, load, make } from "./dom.js";
import { fill, optionsOf } from "./form.js";
import * as state from "./state.js";

export class Panel {
  constructor(section, others) {
    const { name, analyser, takes, script, result, fed = "{}" } = section.dataset;
    Object.assign(this, { section, others, name, analyser, takes, script, result, fed: JSON.parse(fed), turn: 0 });
    for (const flag of ["waits", "scripted", "keeps"]) this[flag] = flag in section.dataset;
    const parts = { form: "form", footer: "footer", working: ".working", view: ".view", extras: ".extras", error: ".error[role]" };
    for (const [part, selector] of Object.entries(parts)) this[part] = section.querySelector(selector);
    this.form?.addEventListener("submit", (event) => {
      event.preventDefault();
      this.choose(optionsOf(this.form));
    });
    if (!this.waits) this.form?.addEventListener("change", () => this.form.requestSubmit());
    this.keeper = this.footer.querySelector("[data-action=keep]");
    this.keeper.onclick = guarded(() => this.keep());
    this.footer.querySelector("[data-action=use]").onclick = guarded(() => this.open("more"));
  }

  get options() {
    return state.read(this.name);
  }

  async keep() {
    await send("PATCH", `api/results/${this.id}`, {});
    this.keeper.textContent = "Kept";
  }

  /** Keep the result, and go to a tab of its own page. */
  async open(tab) {
    await this.keep();
    location = `?item=${this.id}&tab=${tab}`;
  }

  choose(options) {
    state.write(this.name, options);
    if (this.form) fill(this.form, options ?? {});
    this.run();
    for (const other of this.others) if (Object.values(other.fed).includes(this.name)) other.renew().run();
  }

  /** What a script chose for other data means nothing for this. */
  renew() {
    if (this.scripted) state.write(this.name, null, true);
    return this;
  }

  /** Follow the URL. */
  restore() {
    if (this.form) fill(this.form, this.options ?? {});
    if (!this.waits || this.options) this.drawn = this.run();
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
      if (this.script) await (await load(this.script)).default(this);
      if (turn === this.turn) this.section.ariaBusy = "false";
    } catch (error) {
      if (turn === this.turn) this.clear(error.message);
    }
  }

  async request(turn) {
    const body = { ...this.options, ...(this.takes && { [this.takes]: state.reference() }) };
    for (const [parameter, name] of Object.entries(this.fed)) {
      body[parameter] = await this.others.find((other) => other.name === name).outcome?.catch(() => {});
      if (!body[parameter]) throw new Error(`This needs the ${name} above.`);
    }
    let wanted = true;
    const follow = (job) => {
      if (turn === this.turn) this.tell(job, () => (wanted = false));
      return wanted && turn === this.turn;
    };
    return analyse(this.analyser, body, { keep: this.keeps, follow });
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
    Object.assign(this.keeper, { textContent: "Keep", hidden: Boolean(this.result) || this.keeps });
    for (const lines of all("[data-lines]", this.footer)) lines.textContent = { python, command }[lines.dataset.lines];
    this.footer.querySelector("details").hidden = !python;
    for (const note of all(".note", this.view)) { // The import's notes have a tab of their own.
      if (!this.result && state.item.notes.includes(note.textContent)) note.remove();
    }
    all("figure:has(g.node)", this.view).forEach(makeCanvas);
    dispatchEvent(new CustomEvent("panelshown", { detail: this }));
  }
}
