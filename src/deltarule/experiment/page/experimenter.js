// The page where the experimenter adds participants and follows their progress.

import { call, Refusal } from "./api.js";

const REFRESH_MS = 2000;
const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/;
const SILENT = "The server did not answer or could not save. Look at its terminal.";

const find = (selector, within = document) => within.querySelector(selector);
const [form, table, network] = ["form", "tbody", "#network select"].map((name) => find(name));
const here = new URL(".", location).href;
const rows = new Map();
let people = [];
let chosen = null; // the label whose link is shown
let lastAsked = 0;

const explain = (error) => (error instanceof Refusal ? error.message : SILENT);

// Writing the same text again would end a selection, and be read out again.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function say(element, text, isWarning = false) {
  write(element, text);
  element.classList.toggle("warning", isWarning);
}

function offer(list, values) {
  if (JSON.stringify([...list.options].map(({ value }) => value)) === JSON.stringify(values))
    return;
  list.replaceChildren(...values.map((value) => new Option(value, value)));
}

function ago(seconds) {
  if (seconds === null || seconds === undefined) return "";
  const units = { day: 86400, hour: 3600, minute: 60 };
  const unit = Object.keys(units).find((name) => seconds >= units[name]) ?? "second";
  const count = Math.max(1, Math.floor(seconds / (units[unit] ?? 1)));
  return new Intl.RelativeTimeFormat("en", { style: "short" }).format(-count, unit);
}

async function change(name, body, done) {
  try {
    await call(name, body);
    say(find("#changed"), done);
  } catch (error) {
    say(find("#changed"), explain(error), true);
    find("#changed").scrollIntoView({ block: "nearest" });
  }
  await refresh();
}

async function enrol(entered) {
  chosen = null;
  try {
    const { label, progress } = await call("enrol", entered);
    const again = `${label} was added before: ${progress}. Go on only if this is the same person.`;
    say(find("#answer"), progress ? again : `${label} is ready.`, Boolean(progress));
    form.participant.value = "";
    chosen = label;
  } catch (error) {
    say(find("#answer"), explain(error), true);
  }
  await refresh();
}

function newRow(participant) {
  const row = find("template").content.firstElementChild.cloneNode(true);
  const input = find("input", row);
  row.dataset.label = find("th", row).textContent = participant;
  input.setAttribute("aria-label", `The group of ${participant}`);
  input.addEventListener("change", () => {
    const group = input.value;
    input.blur();
    change("regroup", { participant, group }, `The group of ${participant} is saved.`);
  });
  const actions = {
    link() {
      chosen = participant;
      say(find("#answer"), "");
      showCard();
      find("#card").scrollIntoView({ block: "nearest" });
    },
    enrol: () => enrol({ participant, group: "" }),
    assist: () => change("assist", { participant }, `${participant} can now go on.`),
    remove: () => change("remove", { participant }, `${participant} is removed.`),
  };
  row.addEventListener("click", ({ target }) => actions[target.dataset.action]?.());
  return row;
}

// Rows are kept and filled in, so that a group can be typed while the others' progress changes.
function showPeople() {
  for (const [label, row] of rows) {
    if (people.some((person) => person.label === label)) continue;
    row.remove();
    rows.delete(label);
  }
  people.forEach((person, place) => {
    const row = rows.get(person.label) ?? newRow(person.label);
    rows.set(person.label, row);
    if (table.children[place] !== row) table.insertBefore(row, table.children[place] ?? null);
    if (find("input", row) !== document.activeElement) find("input", row).value = person.group;
    write(find(".progress", row), person.progress);
    Object.assign(find("progress", row), { value: person.share ?? 0, hidden: !person.share });
    write(find(".notes", row), [person.trouble ?? "", ...person.notes].join(" "));
    write(find(".activity", row), ago(person.idle_seconds));
    find(".sight", row).hidden = !person.in_sight;
    for (const button of row.querySelectorAll("button")) {
      button.hidden = !person.actions.includes(button.dataset.action);
    }
  });
  find("#nobody").hidden = people.length > 0;
  offer(find("#groups"), [...new Set(people.map(({ group }) => group).filter(Boolean))]);
}

// One link at a time, so that no tablet scans a neighbour's code.
async function showCard() {
  const person = people.find(({ label, secret }) => label === chosen && secret);
  for (const [label, row] of rows) row.classList.toggle("chosen", label === person?.label);
  find("#card").hidden = !person;
  if (!person) return;
  write(find("#card h2"), `The link of ${person.label}`);
  write(find("#card .warning"), person.notes.join(" "));
  find("#start").href = `${here}#${person.secret}`;
  find("#elsewhere").hidden = !network.length;
  find("#local").hidden = network.length > 0;
  find("#network").hidden = network.length < 2;
  const link = `${network.value}#${person.secret}`;
  const [field, code] = [find("#link"), find("#code")];
  if (!network.length || code.dataset.link === link) return;
  [field.value, code.innerHTML, code.dataset.link] = [link, "", ""];
  write(find("#copy"), "Copy");
  const reply = await call("qr", { link }).catch(() => null); // the next refresh asks again
  if (reply && field.value === link) [code.innerHTML, code.dataset.link] = [reply.svg, link];
}

async function refresh() {
  const asked = ++lastAsked;
  let overview;
  try {
    overview = await call("overview");
  } catch (error) {
    return write(find("#trouble"), explain(error));
  }
  if (asked !== lastAsked) return;
  const { study, task, session, addresses } = overview;
  document.title = `${study}, session ${session}`;
  write(find("h1"), document.title);
  write(find("#about"), `The ${task} task`);
  write(find("#trouble"), "");
  find("aside").hidden = find("main").hidden = false;
  // If this page came through a proxy or by a name, that address works best.
  offer(network, [...new Set([...(LOOPBACK.test(location.hostname) ? [] : [here]), ...addresses])]);
  people = overview.people;
  showPeople();
  await showCard();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  enrol(Object.fromEntries(new FormData(form)));
});
form.addEventListener("input", () => say(find("#answer"), ""));
network.addEventListener("change", showCard);
find("#link").addEventListener("focus", ({ target }) => target.select());
find("#copy").addEventListener("click", ({ target }) => {
  find("#link").select();
  // `navigator.clipboard` exists only over HTTPS and on loopback.
  write(target, document.execCommand("copy") ? "Copied" : "Copy");
});

async function follow() {
  await refresh();
  setTimeout(follow, REFRESH_MS);
}
follow().then(() => form.participant.focus());
