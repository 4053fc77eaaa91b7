// Pan and zoom for a picture, by mouse, touch and keyboard.

import { all, button, make } from "./dom.js";

const [SMALLEST, LARGEST] = [0.6, 1.3]; // Text stays readable, and a small picture is not blown up.

export function makeCanvas(figure) {
  const svg = figure.querySelector("svg");
  const box = svg.viewBox.baseVal;
  figure.classList.add("canvas");
  figure.tabIndex = 0;
  figure.ariaLabel = "The picture. Arrows move it; plus, minus and zero zoom it.";
  const natural = { x: box.x, y: box.y, width: box.width, height: box.height };
  const isLarge = Boolean(figure.closest("[data-large]"));
  const fitting = () => Math.min(LARGEST, figure.clientWidth / natural.width, figure.clientHeight / natural.height);
  if (!isLarge) {
    const across = Math.max(SMALLEST, Math.min(LARGEST, figure.clientWidth / natural.width));
    figure.style.height = `${Math.min(560, natural.height * across + 70)}px`;
  }

  /** Show the picture at a scale: all of it in the middle, or else its beginning. */
  function frame(size) {
    const [width, height] = [figure.clientWidth / size, figure.clientHeight / size];
    const x = isLarge || width > natural.width ? (natural.width - width) / 2 : 0;
    const y = !isLarge || height > natural.height ? (natural.height - height) / 2 : 0;
    Object.assign(box, { x, y, width, height });
  }

  const fit = () => frame(fitting());
  const scale = () => svg.getScreenCTM().a;
  const move = (x, y) => Object.assign(box, { x: box.x + x / scale(), y: box.y + y / scale() });

  function zoom(factor, { x, y } = { x: box.x + box.width / 2, y: box.y + box.height / 2 }) {
    if (scale() / factor < fitting() / 3 || scale() / factor > 8) return;
    const [width, height] = [box.width * factor, box.height * factor];
    Object.assign(box, { x: x - (x - box.x) * factor, y: y - (y - box.y) * factor, width, height });
  }

  svg.addEventListener("wheel", (event) => {
    if (!isLarge && !event.ctrlKey) return; // Elsewhere the wheel is for the page.
    event.preventDefault();
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    zoom(Math.exp(Math.max(-0.3, Math.min(0.3, event.deltaY / 400))), point);
  });
  let travelled = 0;
  svg.onpointerdown = () => (travelled = 0);
  svg.onpointermove = ({ buttons, movementX, movementY }) => {
    if (!buttons) return;
    travelled += Math.hypot(movementX, movementY);
    move(-movementX, -movementY);
  };
  svg.addEventListener("click", (event) => travelled > 5 && event.stopPropagation(), true);
  const [closer, further] = [() => zoom(0.8), () => zoom(1.25)];
  const keys = {
    "+": closer, "=": closer, "-": further, 0: fit,
    ArrowLeft: () => move(-60, 0), ArrowRight: () => move(60, 0), ArrowUp: () => move(0, -60), ArrowDown: () => move(0, 60),
  };
  figure.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  const controls = [button("+", closer, { ariaLabel: "Zoom in" }), button("−", further, { ariaLabel: "Zoom out" })];
  figure.append(make("div", { className: "zoom" }, ...controls, button("Fit", fit)));
  frame(Math.max(SMALLEST, fitting()));
}

/** Let each node and arrow for which `handlerOf` returns a function be clicked, or reached with Tab and Enter. */
export function offer(figure, handlerOf) {
  for (const part of all("g[data-about]", figure)) {
    const handler = handlerOf(JSON.parse(part.dataset.about), part);
    if (!handler) continue;
    Object.assign(part, { role: "button", tabIndex: 0, onclick: handler });
    part.onkeydown = (event) => event.key === "Enter" && handler();
    const line = part.classList.contains("edge") && part.querySelector("path");
    if (line) part.appendChild(line.cloneNode()).classList.add("reach");
  }
}
