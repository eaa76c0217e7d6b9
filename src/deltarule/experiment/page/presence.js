// Whether the participant can see and answer the page, and the notices that cover it.

const notice = document.getElementById("notice");
const BY_URGENCY = ["refused", "elsewhere", "upright", "waiting"];
const raised = new Set();
let text = notice.dataset; // the study's words, until the participant's own have come

// Stops a screen that runs by the clock, when the participant may not be watching it.
export class Unseen extends Error {}

// `away` lasts until they next confirm something, and `interrupted` until it is recorded.
export const presence = { away: true, interrupted: false };
export const isCovered = () => raised.size > 0;

export function markAway() {
  presence.away = presence.interrupted = true;
}

export const device = { touch: false, onchange() {} };

export function noteDevice(touch) {
  if (touch === device.touch) return;
  device.touch = touch;
  document.body.classList.toggle("touch", touch);
  device.onchange();
  showNotice();
}

export const forDevice = (words, name) => (device.touch && words[`${name}_touch`]) || words[name];

export function notify(name, applies = true) {
  if (applies) raised.add(name);
  else raised.delete(name);
  showNotice();
}

function showNotice() {
  const name = BY_URGENCY.find((each) => raised.has(each));
  notice.hidden = !name;
  notice.className = name ?? "";
  notice.querySelector("p").textContent = name ? forDevice(text, name) : "";
}

export function watch(ownText) {
  text = ownText;
  const upright = matchMedia("(orientation: portrait)");
  upright.addEventListener("change", () => {
    if (upright.matches) markAway();
    notify("upright", upright.matches);
  });
  notify("upright", upright.matches);
  document.addEventListener("visibilitychange", () => document.hidden && markAway());
  addEventListener("blur", markAway); // keys go to another window
}

noteDevice(matchMedia("(pointer: coarse)").matches);
addEventListener("pointerdown", (event) => event.pointerType === "mouse" || noteDevice(true), true);
notice.querySelector("button").addEventListener("click", () => location.reload());
