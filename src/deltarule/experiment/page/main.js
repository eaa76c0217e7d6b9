// Shows the screen that the server sends, and returns the response. The server holds all state.

import { call, HeldElsewhere, Refusal } from "./api.js";
import { effortScene } from "./effort.js";
import { helicopterScene } from "./helicopter.js";
import { Controls } from "./input.js";
import { markAway, notify, presence, Unseen, watch } from "./presence.js";
import { present, say, sleep } from "./stage.js";

const SCENES = { helicopter: helicopterScene, effort: effortScene };
const RETRY_SECONDS = 1;
const STAY_SECONDS = 2;
const forever = new Promise(() => {});
let isOver = false;

function halt(error) {
  isOver = true;
  markAway();
  notify(error instanceof HeldElsewhere ? "elsewhere" : "refused");
  if (!(error instanceof Refusal)) throw error;
}

// The server ignores a response that it already has, so sending one again is safe.
async function insist(name, body) {
  while (!isOver) {
    const slow = setTimeout(notify, RETRY_SECONDS * 1000, "waiting");
    try {
      const reply = await call(name, body);
      notify("waiting", false);
      return reply;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      markAway();
      notify("waiting");
      await sleep(RETRY_SECONDS);
    } finally {
      clearTimeout(slow);
    }
  }
  return forever;
}

// While this tab is in sight, another that opens the same link cannot displace it unasked.
function holdSession() {
  const stay = (in_sight) =>
    isOver ||
    call("stay", { in_sight }, !in_sight).catch((error) => error instanceof Refusal && halt(error));
  setInterval(() => document.hidden || stay(true), STAY_SECONDS * 1000);
  document.addEventListener("visibilitychange", () => stay(!document.hidden));
  addEventListener("pagehide", () => stay(false));
  if (document.hidden) stay(false);
}

// Reloading asks for the session. A newly pasted link reloads too, but has no state in the history.
function open() {
  const [arrival] = performance.getEntriesByType("navigation"); // an older iPad has none
  const asks = history.state && (!arrival || arrival.type === "reload");
  history.replaceState("opened", "");
  return insist(asks ? "take" : "open");
}

async function play() {
  let { setup, screen } = await open();
  const { text } = setup;
  Object.assign(document.documentElement, { lang: setup.language });
  document.title = text.title;
  document.body.classList.add(setup.scene);
  presence.interrupted = screen.step > 0;
  watch(text);
  holdSession();
  const controls = new Controls(setup);
  const scene = SCENES[setup.scene](setup, controls);

  async function message() {
    const rehearsal = scene.illustrate(screen);
    isOver ||= screen.kind === "end";
    await (isOver ? forever : sleep(setup.pause_seconds));
    await controls.next(rehearsal);
  }

  // A screen that runs by the clock waits for the participant, and is shown until they saw it whole.
  async function watched(show) {
    for (let repeated = 0; ; repeated = 1) {
      if (presence.away) {
        present({ kind: "resume", step: screen.step }, text);
        say(text, "resume");
        await controls.next();
        controls.offer([]);
        repeated = 1;
      }
      try {
        present(screen, text);
        return await show(screen, repeated);
      } catch (error) {
        if (!(error instanceof Unseen)) throw error;
      }
    }
  }

  function show() {
    if (screen.kind in scene.timed) return watched(scene.timed[screen.kind]);
    present(screen, text);
    return (scene.unhurried[screen.kind] ?? message)(screen);
  }

  for (;;) {
    const values = await show();
    if (values) {
      values.interrupted = Number(presence.interrupted);
      presence.interrupted = false;
    }
    const { step } = screen;
    screen = await insist("respond", { step, values: values ?? {} });
    // Until their first response, a corrected group gives someone another plan.
    if (step === 0 && JSON.stringify((await insist("open")).setup) !== JSON.stringify(setup)) {
      return location.reload();
    }
  }
}

play().catch(halt);
