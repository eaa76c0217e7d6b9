"""What children do to a tablet, and what must then be recorded."""

import pytest
from browsers import in_every_browser
from experiment.lab import at

from deltarule.experiment import tabs

pytestmark = in_every_browser
EDGE = (8, 450)
CTRL = "\ue009"


@pytest.fixture
def pressing(join):
    """A player whose first trial's time for pressing has just begun, and stands still."""
    player = join("effort", at("press"))
    player.stop_clock()
    player.go_on()
    player.wait("body[data-screen=press][data-ready]")
    return player


def recorded(player, *columns):
    """Let the time for pressing run out, and give these cells of the trial."""
    player.pass_time(60)
    player.wait("body[data-screen=rate]")
    return player.trials()[list(columns)].values.tolist()


def test_taps_count_while_a_thumb_rests_on_the_edge(pressing):
    pressing.touch(1, pressing.at(*EDGE))
    button = pressing.button("press")
    for _ in range(20):
        pressing.tap(button)
    pressing.lift(1)
    assert recorded(pressing, "presses", "touch") == [[20, 1]]


def test_two_drumming_fingers_both_count(pressing):
    x, y = pressing.button("press")
    pressing.touch(1, (x - 15, y))
    for n in range(19):  # each lands before the other has left
        landing, leaving = (1, 2) if n % 2 else (2, 1)
        pressing.touch(landing, (x + (-15 if n % 2 else 15), y))
        pressing.lift(leaving)
    pressing.lift(2)
    assert recorded(pressing, "presses") == [[20]]


def test_presses_count_while_a_hand_rests_on_ctrl(pressing):
    pressing.press(CTRL, ["keyDown"])
    pressing.press(" " * 5)
    pressing.press(CTRL, ["keyUp"])
    assert recorded(pressing, "presses") == [[5]]


def test_another_finger_does_not_end_a_held_move(join):
    player = join("helicopter", at("aim"))
    player.screen()
    player.stop_clock()
    player.touch(1, player.button("fast_right"))
    player.tap(player.at(*EDGE))
    assert player.position() == 156
    player.pass_time(1)
    assert (moved := player.position()) > 156
    player.lift(1)
    player.pass_time(1)
    assert player.position() == moved


def test_only_a_finger_that_lands_on_the_scale_moves_a_rating(join):
    player = join("effort", at("rate"))
    player.screen()
    player.touch(1, player.at(*EDGE))
    player.touch(2, player.at(800, 540))
    player.touch(2, player.at(1016, 560))
    player.wait("#marker[aria-valuenow='70']")
    player.lift(2)
    player.touch(1, player.at(300, 540))
    player.lift(1)
    for far in [(100, 540), (1550, 540), (300, 250), (300, 700)]:
        player.tap(player.at(*far))
    assert player.position() == 70


def hide(player):
    player.page.new_tab()
    player.page.driver.switch_to.window(player.tab)


def turn_upright(player):
    player.page.resize(*player.size[::-1])
    player.wait("#notice.upright")
    assert "turn the screen" in player.text("#notice p")
    player.press("  ")
    player.page.resize(*player.size)
    player.wait("#notice[hidden]")


def close_and_reopen(player):
    player.close()
    player.open()
    player.stop_clock()


@pytest.mark.parametrize("leave", [hide, turn_upright, close_and_reopen])
def test_a_time_for_pressing_that_was_not_seen_whole_waits_and_is_repeated(pressing, leave):
    step = pressing.screen()["step"]
    pressing.press(" " * 3)
    leave(pressing)
    pressing.pass_time(60)
    pressing.wait("body[data-screen=resume]")
    pressing.pass_time(60)
    assert (pressing.shown(), pressing.screen()["step"]) == ("resume", step)
    pressing.go_on()
    pressing.wait("body[data-screen=press][data-ready]")
    pressing.press(" " * 24)
    assert recorded(pressing, "presses", "interrupted", "repeated") == [[24, 1, 1]]


def test_hiding_the_tab_at_get_ready_or_at_the_outcome_shows_it_again(join):
    player = join("effort", at("rate"), {"ready_seconds": 1.5, "outcome_seconds": 3})
    player.stop_clock()
    player.act(player.screen())
    player.act(player.screen())
    assert player.text() == "Get ready…"
    hide(player)
    player.pass_time(60)
    player.go_on()
    assert player.text() == "Get ready…"
    player.pass_time(2)
    player.act(player.screen())
    assert player.shown() == "flight"
    hide(player)
    player.pass_time(60)
    player.go_on()
    player.pass_time(2)
    assert "Stars missed" in player.text()
    assert player.trials()[["presses", "repeated"]].values.tolist() == [[4, 1]]


def test_of_two_tabs_one_holds_the_session_and_the_other_says_so(pressing, page):
    first = pressing.tab
    page.new_tab()
    pressing.wait_until_out_of_sight()
    pressing.open()
    pressing.stop_clock()
    pressing.go_on()
    pressing.wait("body[data-screen=press][data-ready]")
    pressing.press(" " * 24)
    assert recorded(pressing, "presses") == [[24]]
    page.driver.switch_to.window(first)
    pressing.wait("#notice.elsewhere")
    assert "another tab" in pressing.text("#notice p")
    pressing.press(" h ")
    pressing.pass_time(60)
    assert pressing.trials()["presses"].tolist() == [24]
    page.find("#notice button").click()
    page.find("body[data-screen=rate][data-ready]")


def test_an_idle_window_beside_the_participants_takes_nothing_from_them(join, page, monkeypatch):
    monkeypatch.setattr(tabs, "SILENCE_SECONDS", 1000)  # a busy machine must not seem silent
    player = join("effort", at("press"))
    player.wait("body[data-screen=resume]")
    page.driver.switch_to.new_window("window")
    page.open(player.link)
    page.find("#notice.elsewhere")
    page.driver.switch_to.window(player.tab)
    player.stop_clock()
    player.go_on()
    player.wait("body[data-screen=press][data-ready]")
    player.press(" " * 24)
    assert recorded(player, "presses") == [[24]]


def test_a_double_press_on_a_rounds_opening_plays_no_trial(join):
    player = join("helicopter", lambda screen: screen.get("text", "").startswith("Round 1"))
    opening = player.screen()
    player.stop_clock()
    player.press(" ")
    player.wait_to_leave(opening)
    for _ in range(4):  # a second press, and then drumming
        player.pass_time(0.2)
        player.press(" ")
    screen = player.screen()
    assert (screen["kind"], screen["step"]) == ("aim", opening["step"] + 1)
    player.pass_time(1)
    player.press(" ")
    player.wait_to_leave(screen)
    assert player.trials()["response_time"].tolist() == [1.8]


def test_drumming_through_a_falling_bag_plays_no_further_trial(join):
    player = join("helicopter-shifting", at("aim"), {"fall_seconds": 0.5, "pause_seconds": 0.5})
    first = player.screen()
    player.stop_clock()
    player.press("j ")
    player.wait_to_leave(first)
    for _ in range(3):
        player.press(" ")
        player.pass_time(0.2)
    second = player.screen()
    player.press("  ")
    assert player.screen() == second
    player.pass_time(1)
    player.press(" ")
    player.wait_to_leave(second)
    assert player.trials()["response_time"][1] == 1
