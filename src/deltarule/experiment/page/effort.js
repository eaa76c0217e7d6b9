// The effort task's scene.

import * as art from "./art.js";
import { forDevice } from "./presence.js";
import { animate, at, draw, ease, layers, mix, move, repeat } from "./stage.js";
import { say, scene, showScore, sleep } from "./stage.js";

const [LEFT, RIGHT, TRACK] = [260, 1340, 540];
const [PAD, PLANET] = [
  [400, 575],
  [1180, 480],
];
const REACH = { beside: 70, above: 200, below: 110 }; // the scale with its pictures and numbers
const ANCHOR_WIDTH = 480;
const [POWER, STARS] = ["#5fd0a5", "#ffd166"];
const FLIGHT_SHARE = 0.35; // of the outcome's time; the rest shows the points

const SKY =
  repeat(150, (i) => {
    const [x, y] = [((i * 0.7549) % 1) * 2600 - 500, ((i * i * 0.5698) % 1) * 1100 - 400];
    return `<circle cx="${x}" cy="${y}" r="${1.2 + (i % 3) * 0.6}" fill="#fff" opacity=".22"/>`;
  }) + `<path d="M-2400 1000Q800 400 4000 1000V4000H-2400z" fill="#34476e"/>`;

const starRow = (n) =>
  repeat(Math.round(n), (i) => at((i - (Math.round(n) - 1) / 2) * 76, 0, art.star()));

export function effortScene(setup, controls) {
  const { text, low, high } = setup;
  const layer = layers("sky", "picture", "timer", "actor", "thumb");
  const toX = (rating) => mix(LEFT, RIGHT, (rating - low) / (high - low));
  draw(layer.sky, SKY);

  function setScene(picture, actor = "") {
    draw(layer.picture, picture);
    draw(layer.actor, actor);
    draw(layer.timer, "");
    draw(layer.thumb, "");
  }

  function scale(about) {
    const [fewest, most] = setup.points;
    const track = `<rect x="${LEFT - 12}" y="${TRACK - 12}" width="${RIGHT - LEFT + 24}" height="24"
      rx="12" fill="#dfe7f2"/>`;
    const tick = (x) => `<circle cx="${x}" cy="${TRACK}" r="6" fill="#34476e"/>`;
    if (about === "effort") {
      const level = (i) => mix(LEFT, RIGHT, i / 4);
      return track + repeat(5, (i) => tick(level(i)) + at(level(i), 415, art.battery(i / 4), 0.4));
    }
    return (
      track +
      repeat(most - fewest + 1, (i) => {
        const x = mix(LEFT, RIGHT, i / (most - fewest));
        const pile = repeat(fewest + i, (j) =>
          at(
            x + (j % 2 ? 19 : j === fewest + i - 1 ? 0 : -19),
            470 - (j >> 1) * 37,
            art.star(),
            0.5,
          ),
        );
        return `${tick(x)}${pile}<text class="tick" x="${x}" y="${TRACK + 90}">${fewest + i}</text>`;
      })
    );
  }

  function marker(about) {
    const anchor = (x) => `<text class="tick anchor" x="${x}" y="${TRACK + 90}"></text>`;
    setScene(scale(about) + (about === "effort" ? anchor(LEFT) + anchor(RIGHT) : ""));
    layer.picture.querySelectorAll(".anchor").forEach((label, i) => {
      label.textContent = [text.least_effort, text.most_effort][i];
      const excess = label.getComputedTextLength() / ANCHOR_WIDTH;
      if (excess > 1)
        label.style.fontSize = `${parseFloat(getComputedStyle(label).fontSize) / excess}px`;
    });
    const thumb = `<circle r="34" fill="${about === "effort" ? POWER : STARS}" stroke="#fff"
      stroke-width="7"/>`;
    const outline = `<circle r="34" fill="#27375c" stroke="#fff" stroke-width="5" stroke-dasharray="9 8.8"/>
      ${at(0, -2, art.question("#fff"), 0.5)}`;
    return {
      show(rating) {
        draw(layer.thumb, rating === null ? outline : thumb);
        move(layer.thumb, toX(rating ?? (low + high) / 2), TRACK);
      },
      // A drag may run past the ends, but cannot begin there.
      locate({ clientX, clientY }, isLanding) {
        const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
          scene.getScreenCTM().inverse(),
        );
        if (y < TRACK - REACH.above || y > TRACK + REACH.below) return;
        if (isLanding && (x < LEFT - REACH.beside || x > RIGHT + REACH.beside)) return;
        return mix(low, high, (x - LEFT) / (RIGHT - LEFT));
      },
    };
  }

  async function rate({ about }) {
    say(text, `rate_${about}`);
    const placed = await controls.place({ ...marker(about), label: text.done });
    return { rating: placed.position, response_time: placed.seconds, touch: placed.touch };
  }

  async function press({ full }, repeated) {
    const charge = (presses) => draw(layer.actor, at(800, 470, art.battery(presses / full)));
    const wind = (share) => draw(layer.timer, at(1180, 470, art.timer(1 - share)));
    setScene(at(...PAD, art.rocket, 1.2));
    controls.offer(["press"], forDevice(text, "press"));
    charge(0);
    wind(0);
    say(text, "ready");
    await animate(setup.ready_seconds);
    say(text, "press");
    const { press_seconds } = setup;
    const response = await controls.count(press_seconds, charge, () =>
      animate(press_seconds, wind),
    );
    say(text, "stop");
    // Time to stop, so that a last press does not dismiss the next screen.
    await sleep(setup.pause_seconds);
    return { ...response, repeated };
  }

  async function flight(screen) {
    const { success, points } = screen;
    controls.offer([]);
    setScene(at(...PLANET, art.planet));
    await animate(setup.outcome_seconds * FLIGHT_SHARE, (t) => {
      const way = success ? ease(t) : 0.3 * Math.sin(Math.PI * t);
      const [x, y] = [mix(PAD[0], 860, way), mix(PAD[1], 470, Math.sqrt(way))];
      const burning = t < (success ? 1 : 0.5);
      draw(
        layer.actor,
        at(x, y, (burning ? art.flame : "") + art.rocket, mix(1.2, 0.9, way), 80 * way),
      );
    });
    say(screen);
    showScore(screen.score, text);
    // Won or not, the stars look the same: both outcomes must teach equally well.
    draw(layer.thumb, `<g class="appear">${starRow(points)}</g>`);
    move(layer.thumb, PLANET[0], 300);
    await animate(setup.outcome_seconds * (1 - FLIGHT_SHARE));
  }

  const world = (x, stars) => at(x, 520, art.planet, 0.8) + at(x, 370, starRow(stars), 0.8);
  const PICTURES = {
    story: () =>
      at(...PAD, art.rocket, 1.2) +
      at(610, 520, art.arrow(250, "#8fa3b8"), 1, -4) +
      at(...PLANET, art.planet),
    battery: () => at(...PAD, art.rocket, 1.2) + at(800, 480, art.battery(0.6)),
    threshold: () =>
      at(...PAD, art.rocket, 1.2) +
      at(800, 480, art.battery(0)) +
      at(1010, 480, art.question("#dfe7f2"), 2),
    drift: () => world(480, setup.points[0]) + world(1080, setup.points[1]),
    trophy: () => at(800, 560, art.trophy, 1.4),
  };

  // Returns the marker to rehearse with, on the message that introduces the ratings.
  function illustrate({ picture }) {
    if (picture === "ratings") return { ...marker("effort"), start: (low + high) / 2 };
    setScene(`<g class="appear">${PICTURES[picture]()}</g>`);
  }

  return { illustrate, unhurried: { rate }, timed: { press, flight } };
}
