"""What the experimenter can see and put right."""

import json
import os
import shutil
import socket
from types import SimpleNamespace

import psutil
import pytest
import segno
from browsers import in_every_browser
from experiment.lab import Remote, answer, at, play, trials_of
from experiment.player import ENTER, Player

import deltarule as dr
from deltarule.errors import InputError
from deltarule.experiment import run, serving, tabs
from deltarule.experiment.addresses import for_other_devices, page_address
from deltarule.experiment.overview import overview


def people(roster):
    return {row["label"]: row for row in overview(roster)["people"]}


def place(folder, label):
    return json.loads((folder / f"sourcedata/sub-{label}/ses-1/plan.json").read_bytes())["index"]


def pressing(n):
    return lambda screen: answer(screen) | ({"presses": n} if screen["kind"] == "press" else {})


def test_everyone_is_listed_with_their_progress_and_none_of_their_responses(open_roster):
    def listing(respond):
        roster = open_roster("effort")
        for label, until in [("p10", lambda screen: False), ("p9", at("rate", progress=0.5))]:
            roster.enrol(label, "children")
            play(roster.find(label), until, respond)
        roster.enrol("p11")
        rows = people(open_roster("effort"))
        shutil.rmtree(roster.root)
        assert all(0 <= rows[label].pop("idle_seconds") < 600 for label in ("p9", "p10"))
        return rows

    rows = listing(pressing(30))
    assert [
        (row["label"], row["group"], row["progress"], row["actions"]) for row in rows.values()
    ] == [
        ("p9", "children", "2 of 8 trials done", ["link"]),
        ("p10", "children", "finished", []),
        ("p11", "", "not begun", ["link", "remove"]),
    ]
    assert rows["p10"]["secret"] is None
    assert "Needs a group" in rows["p11"]["notes"][0]
    assert rows == listing(
        lambda s: pressing(7)(s) | ({"rating": 1} if s["kind"] == "rate" else {})
    )


@pytest.mark.parametrize(
    ("label", "group"),
    [(label, None) for label in ("P1", "p01", "P001")]
    + [("P2", group) for group in ("Children", "chil dren", "chil-dren", "chil_dren")],
)
def test_a_second_spelling_is_refused(open_roster, label, group):
    roster = open_roster()
    roster.enrol("P01", "children")
    with pytest.raises(InputError, match=r"too like (P01|children)"):
        roster.enrol(label, group)
    roster.enrol("P10", "0.5 mg")
    roster.enrol("P100", "0.05 mg")
    assert list(people(roster)) == ["P01", "P10", "P100"]


def test_correcting_a_group_makes_a_study_with_two_spellings_readable(open_roster, folder):
    roster = open_roster()
    for label, group in [("P01", "children"), ("P2", "adults")]:
        roster.enrol(label, group)
        play(roster.find(label))
    table = folder / "participants.tsv"
    table.write_text(table.read_text().replace("adults", "Children"))
    assert people(roster)["P2"]["notes"] == ["Their group is also spelled children."]
    with pytest.raises(InputError, match="too like children"):
        roster.regroup("P2", "CHILDREN")
    roster.regroup("P2", "children")
    assert dr.read(folder).group_order == ["children"]
    for label in ("P01", "P2"):
        roster.regroup(label, "")
    assert dr.read(folder).data["participant"].nunique() == 2


def test_corrections_and_removals_keep_the_counterbalancing_whole(open_roster, folder):
    roster = open_roster()
    for label, group in zip("abcde", ["young"] * 4 + ["old"], strict=True):
        roster.enrol(label, group)
    play(roster.find("d"), lambda screen: screen["step"] == 1)
    roster.regroup("c", "old")
    roster.regroup("d", "old")
    roster.remove("a")
    roster.enrol("f", "young")
    assert [place(folder, label) for label in "fbecd"] == [0, 1, 0, 1, 3]


def test_only_someone_who_has_not_begun_is_removed_and_nothing_else_with_them(open_roster, folder):
    roster = open_roster()
    (folder / "participants.tsv").write_text("participant_id\tage\nsub-listed\t8\n")
    for label in ("typo", "listed", "begun"):
        roster.enrol(label)
    play(roster.find("begun"), lambda screen: screen["step"] == 1)
    with pytest.raises(InputError, match="has not begun"):
        roster.remove("begun")
    in_flight = roster.find("typo")
    roster.remove("typo")
    roster.remove("listed")
    with pytest.raises(InputError, match="withdrawn"):
        in_flight.respond(0, {})
    assert [path.name for path in folder.glob("sourcedata/sub-*")] == ["sub-begun"]
    assert (folder / "participants.tsv").read_text().split()[2:] == [
        *("sub-listed", "8", "sub-begun", "n/a")
    ]
    assert people(roster)["listed"]["actions"] == ["enrol"]


@pytest.mark.parametrize("helped_at", ["message", "press"])
def test_someone_stuck_in_calibration_can_be_let_through(open_roster, folder, helped_at):
    def reopened():
        return open_roster("effort", {"minimum_presses": 10})

    reopened().enrol("01")
    play(reopened().find("01"), lambda screen: screen["step"] == 3, pressing(0))
    with pytest.raises(InputError, match="not stuck"):
        reopened().find("01").assist()
    play(reopened().find("01"), lambda screen: screen["step"] == 5, pressing(0))
    with pytest.raises(InputError, match="No press"):
        reopened().find("01").assist()
    play(reopened().find("01"), lambda s: s["step"] > 8 and s["kind"] == helped_at, pressing(9))
    assert "assist" in people(reopened())["01"]["actions"]
    reopened().find("01").assist()
    assert people(reopened())["01"]["trouble"] is None
    screens = play(reopened().find("01"), lambda screen: screen["step"] > 99, pressing(9))
    assert screens[-1]["kind"] == "end"
    assert set(trials_of(folder, "01")["maximum_presses"]) == {9}


@pytest.mark.parametrize(("first", "later"), [("1", "2"), ("pre", "post")])
def test_a_later_session_says_who_has_no_first_one(open_roster, first, later):
    roster = open_roster(session=first)
    roster.enrol("back")
    play(roster.find("back"))
    with pytest.raises(InputError, match="--session"):
        roster.enrol("back")
    os.utime(roster.find("back").files.plan, (0, 0))
    assert people(open_roster(session=later))["back"]["actions"] == ["enrol"]
    for label in ("back", "new"):
        open_roster(session=later).enrol(label)
    notes = {label: row["notes"] for label, row in people(open_roster(session=later)).items()}
    assert notes == {"back": [], "new": [f"Has no session {first}."]}
    assert not any(row["notes"] for row in people(roster).values())


def test_the_original_command_restarts_after_someone_has_finished(
    open_roster, folder, quick, monkeypatch, capsys, caplog
):
    monkeypatch.setattr(serving, "_serve", lambda roster, listener: serving._announce(roster, ""))
    options = {"participant": ["01", "02"], "group": "children", "settings": quick, "port": 0}
    run("helicopter", folder, **options)
    play(open_roster().find("01"))
    capsys.readouterr()
    run("helicopter", folder, **options)
    said = capsys.readouterr().out
    assert "01 has finished" in said
    assert "Participant 02 (not begun)" in said
    assert not caplog.text
    open_roster().regroup("02", "adults")
    run("helicopter", folder, **options)
    assert "02 stays in the group adults" in caplog.text
    assert open_roster().groups() == {"01": "children", "02": "adults"}
    kept = folder / "code/settings.toml"
    kept.write_text('language = "de"\n' + kept.read_text().replace("blocks = 2", "blocks = 3"))
    run("helicopter", folder, participant="03", session="2", port=0)
    assert "03 has no session 1" in caplog.text
    assert "still in English: title, space" in caplog.text
    assert "blocks 3 (was 2)" in caplog.text
    with pytest.raises(InputError, match="02 is too like 2"):
        run("helicopter", folder, session="02", port=0)


def test_other_devices_are_given_no_address_that_they_cannot_reach(monkeypatch, caplog):
    cards = {"lo": "127.0.1.1", "docker": "172.17.0.1", "self": "169.254.3.3", "off": "10.0.0.2"}
    cards["wifi"] = "192.168.1.20"
    found = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in cards.items()}
    states = {name: SimpleNamespace(isup=name != "off") for name in cards}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    assert for_other_devices("127.0.0.1", 80) == []
    assert for_other_devices("0.0.0.0", 80) == ["http://192.168.1.20:80/", "http://172.17.0.1:80/"]
    assert page_address("::1", 80) == "http://[::1]:80/"
    assert not caplog.text
    assert page_address("0.0.0.0", 80) == "http://192.168.1.20:80/"
    assert "not encrypted" in caplog.text


def test_a_tab_holds_its_session_until_it_is_hidden_silent_or_asked_to_give_way(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(tabs, "monotonic", lambda: clock.now)
    holder = tabs.Holder()
    holder.keep("a")
    for action in (holder.take, holder.keep):
        with pytest.raises(tabs.HeldElsewhere):
            action("b")
    holder.take("b", insist=True)
    holder.keep("b", in_sight=False)
    with pytest.raises(tabs.HeldElsewhere):
        holder.keep("a")
    holder.take("c")
    clock.now = tabs.SILENCE_SECONDS
    holder.take("d")


def test_only_the_experimenters_link_lists_and_changes_people(served):
    server = served("effort")
    about = {"participant": "nosy"}
    calls = {"overview": {}, "regroup": about | {"group": "x"}, "remove": about, "assist": about}
    secret, before = server.enrol("nosy"), server.people()["nosy"]
    for given in (secret, "wrong"):
        with server.client(given) as client:
            for name, body in (calls | {"qr": {"link": "x"}}).items():
                assert client.post(f"api/{name}", json=body).status_code == 403
    assert server.people()["nosy"] == before


@in_every_browser
def test_a_morning_on_the_experimenters_page(served, page, folder):
    def add(label, group=""):
        for name, text in (("group", group), ("participant", label + ENTER)):
            page.find(f"aside:not([hidden]) [name={name}]").clear()
            page.find(f"[name={name}]").send_keys(text)

    def shows(selector, text):
        page.until(lambda: text in page.find(selector).text, text)

    server = served("effort")
    page.open(f"{server.address}experimenter.html#{server.secret}")
    shows("header", "study, session 1")
    add("no/1")
    shows("#answer", "letters")
    add("07", "older adults")
    shows("#card", "--host 0.0.0.0")
    assert not page.find("#link").is_displayed()
    secret = page.find("#start").get_attribute("href").partition("#")[2]
    with server.client(secret) as client:
        play(Remote(client), lambda screen: screen["step"] == 7, pressing(2))
    shows("[data-label='07']", "Stuck")
    page.find("[data-label='07'] [data-action=assist]").click()
    shows("#changed", "07 can now go on")
    page.find("[data-label='07'] input").send_keys(" 2" + ENTER)
    shows("#changed", "saved")
    add("8")
    page.find("[data-label='8'] [data-action=remove]").click()
    page.until(lambda: not page.all("[data-label='8']"))
    assert (folder / "participants.tsv").read_text().splitlines()[1:] == ["sub-07\tolder adults 2"]


def test_the_link_and_its_code_are_those_of_the_labs_network(served, page):
    lab = "http://lab.invalid:8642/"
    server = served("effort", [lab])
    link = f"{lab}#{server.enrol('01')}"
    page.open(f"{server.address}experimenter.html#{server.secret}")
    page.find("[data-action=link]").click()
    drawn = page.find("#code svg path:last-child").get_dom_attribute("d")
    assert page.find("#link").get_property("value") == link
    assert f'd="{drawn}"' in segno.make_qr(link, error="m").svg_inline()
    page.find("#copy").click()
    page.find("[name=group]").send_keys("\ue009v")  # Ctrl-V
    assert page.find("[name=group]").get_property("value") == link[:64]


def test_a_page_that_is_open_follows_a_corrected_group(served, page):
    server = served("helicopter")
    for label in ("01", "02"):
        server.enrol(label, "old")
    player = Player(page, server, "03")
    player.screen()
    with server.client(server.secret) as client:
        client.post("api/regroup", json={"participant": "03", "group": "old"}).raise_for_status()
    player.press(" ")
    page.find("[data-step='1'][data-ready]")
    assert "silver" in player.text()
    assert page.all("#picture [fill='#d5dbe1']"), "the coins must be silver too"
