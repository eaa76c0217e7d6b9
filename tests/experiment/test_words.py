"""Every word that a participant sees is the lab's to choose, and fits their device and settings."""

import json
import re
import tomllib

import pytest
from experiment.lab import QUICK, answer, play
from experiment.player import Player

from deltarule.cli.app import app
from deltarule.errors import InputError
from deltarule.experiment import write_settings
from deltarule.experiment.server import PAGE
from deltarule.experiment.session import SCRIPTS
from deltarule.experiment.settings import DEFAULTS, PLACEHOLDER, load_settings, untranslated

COLLECT = """(() => {
    window.seen = new Set();
    const look = () => {
        const titled = document.querySelectorAll("[title], [alt], [aria-label], [placeholder]");
        const drawn = [...document.querySelectorAll("#scene text")].map((each) => each.textContent);
        [document.title, document.body.innerText, ...drawn].forEach((it) => window.seen.add(it));
        titled.forEach((each) => window.seen.add(each.outerHTML));
    };
    new MutationObserver(look).observe(document, { subtree: true, childList: true });
    look();
})()"""
NEVER_SHOWN = {
    "helicopter": {"bags_both", "silver", "sand"},
    "helicopter-shifting": {"bags_both", "silver", "sand", "weak_wind", "strong_wind"},
    "effort": set(),
}


def in_markers(file):
    """A settings file whose texts hold no letters but their placeholders, and each one's marker."""
    settings, markers = tomllib.loads(file.read_text(encoding="utf-8")), {}
    quick, lines = tomllib.loads(QUICK), ['language = "zxx"']
    for task in SCRIPTS:
        lines += [f"[{task}]", *(f"{k} = {v}" for k, v in quick.get(task, {}).items())]
    sections = {f"{task}.text": settings[task]["text"] for task in SCRIPTS}
    for section, texts in (
        sections | {name: settings[name] for name in ("text", "key_names")}
    ).items():
        lines.append(f"[{section}]")
        for name, text in texts.items():
            marker = markers.setdefault(name, f"«{len(markers)}»")
            kept = " ".join(match[0] for match in PLACEHOLDER.finditer(text))
            lines.append(f"{name} = {json.dumps(f'{marker} {kept}')}")
    return "\n".join(lines), markers


@pytest.mark.parametrize("task", SCRIPTS)
def test_a_translation_leaves_no_other_word_on_any_screen(served, page, quick, tmp_path, task):
    text, markers = in_markers(write_settings(tmp_path / "full.toml"))
    quick.write_text(re.sub(r"trials_per_block = \d+", "trials_per_block = 1", text))
    settings = load_settings(task, quick)
    assert untranslated(task, settings) == []
    server, seen = served(task, **({"maximum_rounds": 3} if task == "effort" else {})), []

    player = Player(page, server, "01")
    page.evaluate(COLLECT)
    player.stop_clock()
    rounds = iter([0, 4, 4, 0, 4, 4])  # too few, enough, a failure and successes
    while (screen := player.screen())["kind"] != "end":
        if "text_touch" in screen or screen["kind"] == "press":
            player.tap(player.at(8, 450))
        if screen["kind"] == "press":
            player.press(" " * next(rounds))
            player.pass_time(60)
        elif screen["kind"] == "rate":
            player.press("h ")
        else:
            player.pass_time(1)
            player.press(" ")
        player.wait_to_leave(screen)
    page.resize(*player.size[::-1])
    player.wait("#notice.upright")
    player.tap((5, 5))
    seen += page.evaluate("[...window.seen]")

    def look(selector):
        page.find(selector)
        seen.extend(page.evaluate("[document.title, document.body.innerText]"))

    page.new_tab(player.size)
    page.open(f"{server.address}mistyped")
    look("body")
    page.open(f"{server.address}#01.wrong")
    look("#notice.refused")
    other = Player(page, server, "02", lambda screen: screen["kind"] in ("drop", "press"))
    look("[data-screen=resume]")
    with server.client(other.link.partition("#")[2]) as client:
        client.post("api/take", json={}).raise_for_status()
    look("#notice.elsewhere")
    other = Player(page, server, "03")
    other.screen()
    server.kill()
    other.press(" ")
    look("#notice.waiting")

    everything = " ".join(seen)
    assert re.findall(r"[^\W\d]+", everything) == []
    unseen = {name for name in [*settings["text"], *"fghj"] if markers[name] not in everything}
    assert unseen == NEVER_SHOWN[task]


def messages(open_roster, task, **changes):
    roster = open_roster(task, changes)
    roster.enrol(label := f"p{len(roster.groups())}")
    return "\n".join(screen.get("text", "") for screen in play(roster.find(label)))


def test_instructions_follow_the_settings(open_roster, quick):
    usual = messages(open_roster, "helicopter", practice_criterion=10)
    for said in ("Stars to collect: 4", "press Space", "Only gold", "for a moment", "new one"):
        assert said in usual
    quick.write_text(f'{QUICK}\n[keys]\nconfirm = ["Enter"]\n[key_names]\nenter = "Eingabe"')
    other = messages(open_roster, "helicopter", low_points=2, catch_rate=0, hazard_rate=0)
    assert "press Eingabe" in other
    assert "Points for rocks: 2" in other
    assert not re.search("Space|Only|for a moment|new one", other)


@pytest.mark.parametrize("task", SCRIPTS)
def test_a_touch_screen_is_told_of_no_key(open_roster, task):
    roster = open_roster(task)
    roster.enrol("01")
    presses = iter([0])

    def respond(screen):
        return answer(screen) | ({"presses": next(presses, 9)} if screen["kind"] == "press" else {})

    screens = play(roster.find("01"), respond=respond)
    assert not any(re.search("Space|keys", s.get("text_touch", s.get("text", ""))) for s in screens)


def test_a_translated_text_stands_in_for_its_variants_and_an_old_default_does_not(tmp_path):
    old = "Move the bucket with these keys.\\nThen press Space to drop the bag."
    (tmp_path / "de.toml").write_text(
        f'[helicopter.text]\nbags = "Säcke"\ncontrols = "{old}"', "utf-8"
    )
    text = load_settings("helicopter", tmp_path / "de.toml")["text"]
    assert text["bags_both"] == "Säcke"
    assert "tap the big button" in text["controls_touch"]


def test_the_command_writes_every_setting_and_replaces_no_file(tmp_path):
    arguments = ["settings", "--out", str(tmp_path / "de.toml")]
    app(arguments, standalone_mode=False)
    assert (tmp_path / "de.toml").read_bytes() == DEFAULTS.read_bytes()
    with pytest.raises(InputError, match="another --out"):
        app(arguments, standalone_mode=False)


def test_the_pages_use_none_of_the_common_features_that_came_after_safari_15_0():
    later = r"AbortSignal\.|:has\(|\d[dsl]v[hw]|\.at\(|hasOwn\(|structuredClone|findLast|randomUUID"
    later += r"|toSorted|<dialog|popover|\binert\b|@layer|@container|color-mix|\(\?<[=!]"
    for path in PAGE.iterdir():
        assert not re.findall(later, path.read_text(encoding="utf-8")), path.name
