// The helicopter tasks' scene.

import * as art from "./art.js";
import { animate, at, draw, ease, layers, mix, move, repeat, showScore } from "./stage.js";

const [LEFT, RIGHT] = [170, 1430];
const [FLYING, RIM, GROUND, ERROR_LINE] = [205, 610, 682, 716];
const SAMPLE_BUCKET = 40;
const STAR = "#e09a1b";

// The clouds and hills repeat, so that no part of them is a landmark.
const bank = (y, offset, fill) =>
  `<g fill="${fill}"><rect x="-2400" y="-2000" width="6400" height="${2000 + y}"/>
   ${repeat(
     32,
     (i) => `<circle cx="${i * 200 - 2400 + offset}" cy="${y - 34}" r="92"/>
     <circle cx="${i * 200 - 2300 + offset}" cy="${y - 20}" r="58"/>`,
   )}</g>`;

const hills = (left, y, rise, fill) =>
  `<path d="M${left} ${y}q200 ${-rise} 400 0${repeat(16, () => "t400 0")}V900H${left}z" fill="${fill}"/>`;

const LAND = `
  ${hills(-2600, 616, 44, "#d3e8dd")}${hills(-2400, 654, 28, "#c0dfc6")}
  <rect x="-2400" y="${GROUND}" width="6400" height="3000" fill="#a3cf9f"/>
  <rect x="-2400" y="${GROUND}" width="6400" height="8" fill="#8fc28d"/>`;

export function helicopterScene(setup, controls) {
  const layer = layers(
    ...["land", "wind", "picture", "bag", "clouds", "helicopter", "bucket", "error", "tally"],
    "guide",
  );
  const unit = (RIGHT - LEFT) / (setup.high - setup.low);
  const toX = (position) => LEFT + (position - setup.low) * unit;
  const showBucket = (position) => move(layer.bucket, toX(position), RIM);
  const [treasure, rubble] = setup.contents;
  draw(layer.land, LAND);

  const plumbLine = (from) =>
    `<path d="M0 ${from}V${RIM - 14}" stroke="#5d8ba3" stroke-width="5" stroke-dasharray="1 16"
       stroke-linecap="round"/>`;
  const errorLine = (from, to) =>
    `<path d="M${from} ${ERROR_LINE}H${to}M${from} ${ERROR_LINE - 11}v22" stroke="#cf3339"
       stroke-width="8" stroke-linecap="round"/>
     <circle cx="${to}" cy="${ERROR_LINE}" r="13" fill="#cf3339"/>`;

  function setScene(screen) {
    const { cloudy, windy, helicopter, hits, criterion, cue, error } = screen;
    draw(layer.picture, "");
    draw(layer.bag, "");
    draw(layer.guide, "");
    draw(layer.wind, at(60, GROUND, art.windsock(windy), 0.9));
    draw(layer.clouds, cloudy ? bank(290, 100, "#f1f6fa") + bank(250, 0, "#fff") : "");
    const aloft = `<g class="appear">${plumbLine(FLYING + 70)}${at(0, FLYING, art.helicopter)}</g>`;
    draw(layer.helicopter, helicopter === null ? "" : at(toX(helicopter), 0, aloft));
    const sign = cue ? at(0, -52, art.plus(cue)) : "";
    draw(layer.bucket, art.bucket(screen.bucket_width * unit) + sign);
    showBucket(screen.bucket);
    draw(layer.error, error ? errorLine(...error.map(toX)) : "");
    const gap = Math.min(52, 800 / criterion);
    const dot = (i) =>
      at(800 + (i - (criterion - 1) / 2) * gap, 46, art.star(i < hits ? STAR : "#fff"), gap / 84);
    draw(layer.tally, criterion ? repeat(criterion, dot) : "");
  }

  // After a miss in the visible practice: an arrow to the helicopter, or a star once it is reached.
  function guide(position, helicopter) {
    const gap = helicopter - Math.round(position);
    const isUnder = Math.abs(gap) <= setup.practice_tolerance;
    const arrow = at(0, 0, at(-35, 0, art.arrow(70)), 1, gap < 0 ? 180 : 0);
    draw(layer.guide, isUnder ? `<g class="star">${art.star(STAR)}</g>` : arrow);
    move(layer.guide, toX(position), RIM - (setup.cued ? 120 : 60));
  }

  async function aim(screen) {
    setScene(screen);
    const show = (position) => {
      showBucket(position);
      if (screen.hint) guide(position, screen.helicopter);
    };
    const placed = await controls.place({ start: screen.bucket, show, label: setup.text.drop });
    return {
      prediction: placed.position,
      response_time: placed.seconds,
      first_move_time: placed.firstMove,
      touch: placed.touch,
    };
  }

  async function drop(screen) {
    setScene(screen);
    const { caught, content, won } = screen;
    const [from, to] = [screen.helicopter ?? screen.outcome, screen.outcome].map(toX);
    const floor = caught ? RIM + 30 : GROUND;
    await animate(setup.fall_seconds, (t) => {
      const y = mix(FLYING + 70, floor, t * (0.4 + 0.6 * t));
      draw(layer.bag, at(mix(from, to, ease(t)), y, art.bag));
    });
    draw(layer.error, errorLine(toX(screen.bucket), to));
    draw(layer.bucket, art.bucket(screen.bucket_width * unit));
    showScore(screen.score + won, setup.text);
    const prize = won ? `<text class="prize" y="-84">+${Number(won)}</text>` : "";
    await animate(setup.outcome_seconds, (t) => {
      const spread = ease(Math.min(1, t * 4));
      draw(layer.bag, at(to, caught ? RIM + 4 : GROUND, art.heap(content, spread) + prize));
    });
  }

  const small = (x, y = 400) => at(x, y, art.helicopter, 0.85);
  const overcast = (middle = "") =>
    repeat(5, (i) => at(400 + i * 200, 420 + (i % 2) * 14, art.cloud, 1.35)) + middle;
  const labelled = (x, content) =>
    at(x - 90, GROUND, art.bag, 2.6) +
    at(x + 90, GROUND, art.heap(content), 2) +
    (setup.cued ? at(x, 430, art.plus(content), 1.6) : "");
  const gusts = (...xs) => xs.map((x, i) => at(x, 400 + (i % 2) * 80, art.gust)).join("");
  const PICTURES = {
    story: () => small(800) + at(800, 560, art.bag),
    bags: () => labelled(560, treasure) + labelled(1040, rubble),
    controls: () => at(680, 540, art.arrow(130), 1, 180) + at(920, 540, art.arrow(130)),
    wind: () =>
      small(800) +
      gusts(430, 1030) +
      [690, 775, 830, 915].map((x) => at(x, 570, art.bag, 0.8)).join(""),
    under: () => at(800, 0, plumbLine(460)) + small(800) + at(900, 550, art.star(STAR), 1.4),
    clouds: () => overcast() + at(800, 580, art.bag),
    moves: () => `<g opacity=".3">${small(500)}</g>` + at(660, 400, art.arrow(280)) + small(1100),
    glimpse: () => overcast(at(800, 0, plumbLine(460)) + small(800)),
    error_line: () => errorLine(800, 1060) + at(1060, GROUND, art.bag),
    weak_wind: () => gusts(430, 1030),
    strong_wind: () => gusts(330, 530, 730, 930, 1130),
    shifting: () =>
      at(900, 540, art.arrow(130)) + `<g opacity=".3">${at(1100, RIM, layer.bucket.drawing)}</g>`,
    stable: () => "",
    trophy: () => at(800, GROUND - 140, art.trophy, 1.4),
  };

  // Returns the marker to rehearse with, on the message that introduces the keys.
  function illustrate(screen) {
    const middle = (setup.low + setup.high) / 2;
    const { windy, bucket_width = SAMPLE_BUCKET, picture } = screen;
    setScene({ windy, bucket_width, bucket: middle, helicopter: null });
    if (picture === "trophy" || picture === "bags") draw(layer.bucket, "");
    draw(layer.picture, `<g class="appear">${PICTURES[picture]()}</g>`);
    if (picture === "controls") return { start: middle, show: showBucket };
  }

  return { illustrate, unhurried: { aim }, timed: { drop } };
}
