// Brings whatever the page holds to life.

import { send } from "./api.js";
import { all, guarded, load } from "./dom.js";
import { showChips, showHeadline } from "./filters.js";
import { fill, optionsOf } from "./form.js";
import { home } from "./home.js";
import { Panel } from "./panel.js";
import { carry, item } from "./state.js";

function reading(form) {
  fill(form, JSON.parse(form.dataset.saved));
  for (const field of all("[data-field]", form)) field.ariaInvalid = JSON.parse(form.dataset.asked).includes(field.dataset.field);
  form.onsubmit = (event) => event.preventDefault();
  // Each change loads the page again, with a list left open so that more can be ticked in it.
  const ticking = new URLSearchParams(location.search).get("list");
  for (const list of all(".several", form)) list.open = list.dataset.field === ticking;
  form.onchange = guarded(async ({ target }) => {
    form.ariaBusy = "true";
    await send("PATCH", `api/files/${item.id}`, { reading: optionsOf(form) });
    const list = target.closest(".several")?.dataset.field;
    location = `?item=${item.id}&tab=import${list ? `&list=${list}` : ""}`;
  });
}

const panels = [];
for (const section of all(".panel")) panels.push(new Panel(section, panels));

function followState() {
  carry();
  panels.forEach((panel) => panel.restore());
  if (!document.querySelector("#headline")) return;
  showChips();
  // The first panel has the cores to itself for a moment.
  Promise.race([panels[0]?.drawn, new Promise((resume) => setTimeout(resume, 300))]).then(showHeadline);
}

all("#drop").forEach(guarded(home));
all("#reading").forEach(guarded(reading));
// The plugins' scripts start before the panels do, so that they hear of every result.
const places = all("div[data-script]");
places.forEach(guarded(async (place) => (await load(place.dataset.script)).default(place)));
await Promise.allSettled(places.map((place) => load(place.dataset.script)));

addEventListener("popstate", followState);
addEventListener("statechange", () => {
  panels.forEach((panel) => panel.renew());
  followState();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
followState();
