// What a participant can do: go on from a message, place a marker, or press against the clock.

import { Buttons } from "./buttons.js";
import { isCovered, presence } from "./presence.js";
import { secondsBetween } from "./stage.js";

// A tap moves by `step`. Held past `delay` (ms), the marker glides at `speed` scale widths a second.
const FAST = { step: 0.02, delay: 130, speed: 0.45 };
const SLOW = { step: 0, delay: 250, speed: 0.06 };
const ARROW = { ...SLOW, speed: FAST.speed };
const MOVES = {
  fast_left: { ...FAST, direction: -1 },
  slow_left: { ...SLOW, direction: -1 },
  slow_right: { ...SLOW, direction: 1 },
  fast_right: { ...FAST, direction: 1 },
  lower: { ...ARROW, direction: -1 },
  higher: { ...ARROW, direction: 1 },
};
const MOVING = ["fast_left", "slow_left", "confirm", "slow_right", "fast_right"];
const ARROWS = { ArrowLeft: "lower", ArrowDown: "lower", ArrowRight: "higher", ArrowUp: "higher" };
const POINTING = ["pointerdown", "pointermove"];
const MAX_FRAME_MS = 50; // a stalled frame must not fling the marker
const DRUMMING_MS = 300;
const DOUBLE_PRESS_MS = 500;
const FOLLOW_MS = 35; // how closely the drawn marker trails its true position

const marker = document.getElementById("marker");

export class Controls {
  #buttons;
  #readying;
  #drummingMs; // a press so soon after the last belongs to the same run
  #followsMessage = true; // as the first screen follows whatever opened the link

  constructor(setup) {
    this.setup = setup;
    this.#buttons = new Buttons(setup);
    this.#drummingMs = Math.min(setup.pause_seconds * 1000, DRUMMING_MS);
  }

  offer(actions, label) {
    this.#buttons.offer(actions, label);
  }

  // The buttons are dim until any press would be taken.
  #listen(listener, dimMs = 0) {
    const showReady = (ready) => document.body.toggleAttribute("data-ready", ready);
    this.#buttons.listen(listener);
    clearTimeout(this.#readying);
    showReady(Boolean(listener) && !dimMs);
    if (dimMs) this.#readying = setTimeout(showReady, dimMs, true);
  }

  #confirmed() {
    this.#listen(null);
    presence.away = false;
  }

  // Waits to go on from a message. With `rehearsal`, the movement keys can be tried meanwhile.
  async next(rehearsal) {
    const { text } = this.setup;
    if (rehearsal) {
      this.#followsMessage = false; // a message has its own pause
      await this.place({ ...rehearsal, label: text.next });
    } else {
      this.offer(["confirm"], text.next);
      // Someone who is still drumming on the key has not read the message.
      await new Promise((go) => this.#listen(({ rest }) => rest < this.#drummingMs || go()));
      this.#confirmed();
    }
    this.#followsMessage = true;
  }

  // Lets the participant move a marker and confirm. Without a `start` the marker is unset until
  // the first movement, and cannot be confirmed. A marker that can `locate` a pointer on its scale
  // is a rating, which can be dragged and takes the arrow keys.
  place({ start = null, show, label, locate }) {
    const { low, high } = this.setup;
    const began = performance.now();
    // The press that dismissed a message may come twice, and drumming may outlast a falling bag.
    // Neither may answer a trial unseen.
    const guardMs = this.#followsMessage && start !== null ? DOUBLE_PRESS_MS : 0;
    const drummingMs = guardMs ? DRUMMING_MS : this.#drummingMs;
    const isStray = (time, rest) =>
      firstMove === null && (time < began + guardMs - 1 || rest < drummingMs);
    this.#followsMessage = false;
    let [position, drawn, frame, lastFrame] = [start, start, 0, began];
    let [firstMove, touched, dragging] = [null, false, null];

    const moveTo = (target) => {
      position = Math.min(high, Math.max(low, target));
      drawn ??= position;
      marker.setAttribute("aria-valuenow", Math.round(position));
    };
    const tick = () => {
      const now = performance.now();
      const elapsed = now - lastFrame;
      lastFrame = now;
      for (const { action, since } of this.#buttons.held.values()) {
        const movement = MOVES[action];
        const gliding = Math.min(elapsed, MAX_FRAME_MS, now - since - movement?.delay) / 1000;
        if (!(gliding > 0) || position === null) continue;
        firstMove ??= 0; // the key was already down when the trial began
        moveTo(position + movement.direction * movement.speed * (high - low) * gliding);
      }
      if (position !== null && drawn !== position) {
        drawn += (position - drawn) * (1 - Math.exp(-elapsed / FOLLOW_MS));
        if (Math.abs(position - drawn) < 0.01) drawn = position;
        show(drawn);
      }
      frame = requestAnimationFrame(tick);
    };
    // Only a pointer that came down on the scale drags, so a resting thumb moves nothing.
    const point = (event) => {
      const isLanding = event.type === "pointerdown";
      if (isLanding && event.pointerId === dragging) dragging = null;
      if (isCovered() || !(isLanding || (event.buttons && event.pointerId === dragging))) return;
      const target = locate?.(event, isLanding);
      if (target === undefined) return;
      [touched, dragging] = [true, event.pointerId];
      moveTo(target);
      show(drawn);
    };

    this.#buttons.offer(MOVING, label, locate ? ARROWS : {});
    marker.setAttribute("aria-valuemin", low);
    marker.setAttribute("aria-valuemax", high);
    marker.removeAttribute("aria-valuenow");
    if (start !== null) moveTo(start);
    show(start);
    frame = requestAnimationFrame(tick);
    for (const name of POINTING) addEventListener(name, point);

    return new Promise((resolve) =>
      this.#listen(({ action, time, rest, byPointer }) => {
        touched ||= byPointer;
        const movement = MOVES[action];
        if (movement) {
          firstMove ??= secondsBetween(began, time);
          const step = movement.direction * Math.max(1, movement.step * (high - low));
          moveTo(position === null ? (low + high) / 2 : Math.round(position) + step);
          show(drawn);
        } else if (position !== null && (position !== start || !isStray(time, rest))) {
          this.#confirmed();
          cancelAnimationFrame(frame);
          for (const name of POINTING) removeEventListener(name, point);
          position = Math.round(position);
          show(position);
          resolve({ position, seconds: secondsBetween(began, time), firstMove, touch: +touched });
        }
      }, guardMs),
    );
  }

  // Counts the presses of every key and finger for a time, during which `wait` must last.
  async count(seconds, show, wait) {
    const began = performance.now();
    const response = { presses: 0, first_press_time: null, touch: 0 };
    this.#listen(({ time, byPointer }) => {
      if (time < began || time > began + seconds * 1000) return;
      response.first_press_time ??= secondsBetween(began, time);
      response.touch ||= +byPointer;
      show(++response.presses);
    });
    await wait().finally(() => this.#listen(null));
    return response;
  }
}
