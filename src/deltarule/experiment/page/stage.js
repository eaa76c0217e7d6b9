// What every screen has: its words, the status bar, drawing and timing.

import { device, forDevice, presence, Unseen } from "./presence.js";

const SMALLEST_SHARE = 0.2;
const byId = (id) => document.getElementById(id);
export const scene = byId("scene");

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));
export const secondsBetween = (from, to) => Math.max(0, Math.round(to - from)) / 1000;
export const ease = (t) => t * t * (3 - 2 * t);
export const mix = (from, to, t) => from + (to - from) * t;
export const repeat = (n, draw) => Array.from({ length: n }, (_, i) => draw(i)).join("");

// An older iPad's `vh` counts its toolbars, so the stage is measured here.
function fitStage() {
  const unit = Math.min(innerWidth / 100, innerHeight / 56.25);
  document.documentElement.style.setProperty("--unit", `${unit}px`);
}
fitStage();
addEventListener("resize", fitStage);

// Shrinks a lab's words until they fit their box, which the picture leaves free.
export function fit(box, content) {
  const overflows = () =>
    content.offsetHeight > box.clientHeight || content.scrollWidth > box.clientWidth;
  content.style.fontSize = "";
  for (let share = 0.95; share > SMALLEST_SHARE && overflows(); share *= 0.95) {
    content.style.fontSize = `${share}em`;
  }
}

function fill(box, text) {
  box.firstChild.textContent = text ?? "";
  if (text) fit(box, box.firstChild);
}

// Shows `words[name]`, in the wording that suits the device in use.
export function say(words, name = "text") {
  device.onchange = () => fill(byId("words"), forDevice(words, name));
  device.onchange();
}
addEventListener("resize", () => device.onchange());

export function showScore(score, text) {
  byId("score").textContent = `${text.score} ${score}`;
}

export function present(screen, text) {
  Object.assign(document.body.dataset, { screen: screen.kind, step: screen.step });
  byId("status").hidden = !("heading" in screen);
  say(screen.kind === "flight" ? {} : screen);
  byId("hint").hidden = !screen.hint;
  fill(byId("hint"), screen.hint);
  if ("heading" in screen) {
    byId("heading").textContent = screen.heading;
    byId("progress").value = screen.progress;
    byId("progress").style.opacity = screen.criterion ? 0 : 1; // stars take its place
    if (screen.kind !== "flight") showScore(screen.score, text);
  } else {
    byId("controls").replaceChildren();
  }
}

// Stacked groups of the scene, back to front. They take our own drawings, never the lab's text.
export function layers(...names) {
  scene.innerHTML = names.map((name) => `<g id="${name}"></g>`).join("");
  return Object.fromEntries(names.map((name) => [name, byId(name)]));
}

export const at = (x, y, drawing, size = 1, turn = 0) =>
  `<g transform="translate(${x} ${y}) rotate(${turn}) scale(${size})">${drawing}</g>`;

// Redrawing an unchanged layer would restart its animations.
export function draw(layer, drawing) {
  if (layer.drawing !== drawing) layer.innerHTML = layer.drawing = drawing;
}

export function move(layer, x, y = 0) {
  layer.setAttribute("transform", `translate(${x} ${y})`);
}

// Calls `frame` with a share that runs from 0 to 1, for as long as the participant is watching.
export async function animate(seconds, frame = () => {}) {
  const began = performance.now();
  for (let share = 0; share < 1 && seconds > 0;) {
    frame(share);
    await new Promise(requestAnimationFrame);
    if (presence.away) throw new Unseen();
    share = (performance.now() - began) / 1000 / seconds;
  }
  frame(1);
}
