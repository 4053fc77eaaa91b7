// The workspace: uploading, starting from a sample, renaming and deleting.

import { call, send, upload } from "./api.js";
import { all, ask, guarded } from "./dom.js";

async function open(file) {
  const status = document.querySelector("#uploading");
  status.textContent = `Reading ${file.name}…`;
  try {
    const { id } = await upload(file, file.name);
    location = /\.xes(\.gz)?$/i.test(file.name) ? `?item=${id}` : `?item=${id}&tab=import`;
  } finally {
    status.textContent = document.querySelector("#file").value = "";
  }
}

const actions = {
  async rename({ path, name }) {
    const dialog = document.querySelector("#rename");
    const input = Object.assign(dialog.querySelector("input"), { value: name });
    return await ask(dialog) && send("PATCH", path, { name: input.value });
  },
  async delete({ path, name }) {
    const dialog = document.querySelector("#delete");
    dialog.querySelector("strong").textContent = name;
    return await ask(dialog) && call(path, { method: "DELETE" });
  },
  cancel: ({ path }) => call(path, { method: "DELETE" }),
};

export function home(drop) {
  document.querySelector("#file").onchange = guarded(({ target }) => target.files.length && open(target.files[0]));
  document.ondragover = (event) => (event.preventDefault(), drop.classList.add("over"));
  document.ondragleave = () => drop.classList.remove("over");
  document.ondrop = guarded((event) => {
    event.preventDefault();
    drop.classList.remove("over");
    return event.dataTransfer.files.length && open(event.dataTransfer.files[0]);
  });
  for (const control of all("[data-sample]")) {
    control.onclick = guarded(async () => {
      location = `?item=${(await (await send("POST", `api/samples/${control.dataset.sample}`)).json()).id}`;
    });
  }
  for (const control of all("[data-action]")) {
    control.onclick = guarded(async () => {
      if (await actions[control.dataset.action](control.closest("li").dataset)) location.reload();
    });
  }
}
