// Making elements. Text given here is only ever text.

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const button = (text, onclick, properties) => make("button", { type: "button", onclick, ...properties }, text);

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const load = (script) => import(new URL(script, location));

/** Show a dialog, and tell whether it was confirmed. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** Return an event handler that shows what goes wrong in it. */
export const guarded = (handler) => async (event) => {
  const trouble = document.querySelector("#trouble");
  trouble.hidden = true;
  try {
    await handler(event);
  } catch (error) {
    Object.assign(trouble, { hidden: false, textContent: error.message }).scrollIntoView({ block: "nearest" });
  }
};
