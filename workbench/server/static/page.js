// Brings whatever the page holds to life.

import { call, send, upload } from "./api.js";
import { makeCanvas } from "./canvas.js";
import { all, button, guarded, make } from "./dom.js";
import { showChips, showHeadline } from "./filters.js";
import { fill, optionsOf } from "./form.js";
import { home } from "./home.js";
import { map } from "./map.js";
import { Panel } from "./panel.js";
import { plan } from "./plan.js";
import { carry } from "./state.js";
import { game, steps } from "./stepping.js";

function opens(panel) {
  const open = guarded(async () => {
    await send("PATCH", `api/results/${panel.id}`, {});
    location = `?item=${panel.id}&tab=tables`;
  });
  panel.extras.append(make("p", {}, button("Edit and solve this plan", open, { className: "primary" })));
}

function reading(form) {
  fill(form, JSON.parse(form.dataset.saved));
  for (const field of all("[data-field]", form)) field.ariaInvalid = JSON.parse(form.dataset.asked).includes(field.dataset.field);
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = guarded(async () => {
    form.ariaBusy = "true";
    await send("PATCH", `api/files/${document.querySelector("main").dataset.item}`, { reading: optionsOf(form) });
    location = `?item=${document.querySelector("main").dataset.item}&tab=import`;
  });
}

async function program(form) {
  const { file, name } = form.dataset;
  const text = form.querySelector("textarea");
  form.onsubmit = guarded(async (event) => {
    event.preventDefault();
    if (file && text.value === text.defaultValue) return;
    location = `?item=${(await upload(new Blob([text.value]), name)).id}`;
  });
  if (!file) return;
  const content = await (await call(`api/files/${file}`)).text();
  form.hidden = /[\0\ufffd]/.test(content); // It is packed, or in an encoding that editing would spoil.
  text.defaultValue = content;
}

const panels = [];
for (const section of all(".panel")) {
  const panel = new Panel(section, panels);
  panel.shown = () => {
    all("figure:has(g.node)", panel.view).forEach(makeCanvas);
    return { map, game, steps, plan, opens }[panel.behaviour]?.(panel);
  };
  panels.push(panel);
}

function followState() {
  carry();
  panels.forEach((panel) => panel.restore());
  if (!document.querySelector("#headline")) return;
  showChips();
  // The first panel has the cores to itself for a moment.
  Promise.race([panels[0]?.drawn, new Promise((resume) => setTimeout(resume, 300))]).then(showHeadline);
}

for (const [selector, start] of Object.entries({ "#drop": home, "#reading": reading, "#program": program })) {
  all(selector).forEach(guarded(start));
}
addEventListener("popstate", followState);
addEventListener("statechange", () => {
  panels.forEach((panel) => panel.renew());
  followState();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
followState();
