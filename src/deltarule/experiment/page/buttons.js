// Keys, fingers and the buttons on the screen, turned into actions. Each key or finger is on its own.

import { isCovered, noteDevice } from "./presence.js";
import { fit } from "./stage.js";

const FACES = {
  fast_left: { word: "fast", icon: "M22 4 12 12l10 8zM12 4 2 12l10 8z" },
  slow_left: { word: "slow", icon: "M16 4 6 12l10 8z" },
  slow_right: { word: "slow", icon: "M8 4l10 8-10 8z" },
  fast_right: { word: "fast", icon: "M2 4l10 8-10 8zM12 4l10 8-10 8z" },
};

const bar = document.getElementById("controls");

export class Buttons {
  held = new Map(); // a key's code or a pointer's number -> its action and when it went down
  #actions = [];
  #furtherKeys = {};
  #listener = null;
  #lastDown = -Infinity;

  constructor(setup) {
    this.setup = setup;
    addEventListener("keydown", (event) => {
      const action = this.#actionOf(event);
      // Against the clock, a hand that rests on Ctrl or Alt must not cost presses.
      const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && action !== "press";
      if (!action || isShortcut || isCovered()) return;
      event.preventDefault();
      noteDevice(false);
      if (!event.repeat) this.#down(event.code, action, event);
    });
    bar.addEventListener("pointerdown", (event) => {
      const action = event.target.closest("button")?.dataset.action;
      if (action && event.button === 0) this.#down(event.pointerId, action, event);
    });
    addEventListener("keyup", (event) => this.#up(event.code));
    addEventListener("pointerup", (event) => this.#up(event.pointerId));
    addEventListener("pointercancel", (event) => this.#up(event.pointerId));
    addEventListener("blur", () => [...this.held.keys()].forEach((source) => this.#up(source)));
    // Safari takes two fingers for a pinch, which would cancel both.
    for (const name of ["contextmenu", "gesturestart"]) {
      addEventListener(name, (event) => event.preventDefault());
    }
  }

  // By the key's place first. Its character serves for keys such as Enter or ö.
  #actionOf({ code, key = "" }) {
    const { keys, positions } = this.setup;
    const isNamed = (name) => name.toLowerCase() === key.toLowerCase();
    return (
      this.#actions.find((action) => positions[action].includes(code)) ??
      this.#actions.find((action) => keys[action].some(isNamed)) ??
      this.#furtherKeys[key]
    );
  }

  #down(source, action, { timeStamp: time, type }) {
    if (this.held.has(source)) return;
    this.held.set(source, { action, since: time });
    this.#showHeld();
    const rest = time - this.#lastDown;
    this.#lastDown = time;
    this.#listener?.({ action, time, rest, byPointer: type === "pointerdown" });
  }

  #up(source) {
    this.held.delete(source);
    this.#showHeld();
  }

  #showHeld() {
    const actions = [...this.held.values()].map(({ action }) => action);
    for (const button of bar.children) {
      button.classList.toggle("down", actions.includes(button.dataset.action));
    }
  }

  // The listener is told each press: its action, its time, and the `rest` (ms) since the one before.
  listen(listener) {
    this.#listener = listener;
  }

  // Puts up a button for each action. `label` is the wording of the one that is not a movement, and
  // `furtherKeys` gives actions without a button to keys that have no other use.
  offer(actions, label, furtherKeys = {}) {
    [this.#actions, this.#furtherKeys] = [actions, furtherKeys];
    if (bar.childElementCount && bar.dataset.offer === `${actions}${label}`) return;
    bar.dataset.offer = `${actions}${label}`;
    bar.replaceChildren(...actions.map((action) => this.#button(action, label)));
    for (const button of bar.children) fit(button, button.firstChild);
    // A finger may never be seen to leave a button that is gone.
    for (const source of this.held.keys()) if (typeof source === "number") this.#up(source);
  }

  #button(action, label) {
    const [button, content, name, key] = ["button", "div", "span", "kbd"].map((tag) =>
      document.createElement(tag),
    );
    const face = FACES[action];
    Object.assign(button, { tabIndex: -1, className: face ? "move" : "main" });
    button.dataset.action = action;
    if (face) content.innerHTML = `<svg viewBox="0 0 24 24"><path d="${face.icon}"/></svg>`;
    name.textContent = face ? this.setup.text[face.word] : label;
    key.textContent = this.setup.names[action];
    content.append(name, key);
    button.append(content);
    return button;
  }
}
