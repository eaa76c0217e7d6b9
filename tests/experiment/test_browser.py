"""Each task played in a browser, with real key presses and touches."""

import pytest
from browsers import in_every_browser
from experiment.lab import QUICK, at
from experiment.player import ENTER, LEFT, RIGHT, Player

import deltarule as dr


def at_trial(number):
    return at("aim", progress=(number - 1) / 12)


@in_every_browser
@pytest.mark.parametrize(("task", "rate"), [("helicopter", 0.3), ("helicopter-shifting", 0.7)])
def test_fit_gives_back_a_players_learning_rate(join, page, task, rate):
    player = join(task, learning_rate=rate)
    player.play()
    assert "Thank you" in player.text()
    assert all(address.startswith("http://127.0.0.1:") for address in page.requests())
    data = player.trials()
    assert data["prediction"].tolist() == list(player.placed.values())[-24:]
    moved = data.dropna(subset="first_move_time")
    assert len(moved) > 12
    assert (moved["first_move_time"] <= moved["response_time"]).all()
    assert not data[["touch", "interrupted"]].any(axis=None)
    study = dr.read(data.assign(participant="01"), scale=(0, 300))
    estimates = dr.fit(study, "fixed-rate").parameters.set_index("parameter")["estimate"]
    assert estimates["learning_rate"] == pytest.approx(rate, abs=0.01)


@in_every_browser
def test_the_effort_task_records_what_was_rated_and_pressed(join):
    player = join("effort", changes={"trials_per_block": 2})
    player.stop_clock()
    player.play()
    assert "Thank you" in player.text()
    columns = ["effort_belief", "prediction", "presses", "effort", "success"]
    flags = ["touch", "interrupted", "repeated"]
    assert player.trials()[columns + flags].values.tolist() == [[44, 57, 4, 100, 1, 0, 0, 0]] * 4


def test_a_reload_a_closed_tab_and_a_killed_server_resume_at_the_same_trial(serve, page, folder):
    server = serve()  # a script plays the practice, so the first trial follows an opening too
    player = Player(page, server, "01", lambda screen: screen.get("text", "").startswith("Round 1"))
    screen = player.play(until=at_trial(3))
    player.press("j")
    page.driver.refresh()
    assert (player.screen(), player.position()) == (screen, screen["bucket"])

    screen = player.play(until=at_trial(5))
    player.close()
    player.open()
    assert player.screen() == screen

    screen = player.play(until=at_trial(7))
    server.kill()
    assert len(player.trials()) == 6
    player.placed[screen["step"]] = screen["bucket"]
    player.press(" ")
    player.wait("#notice.waiting")
    assert player.text("#notice p") == "One moment, please…"
    server.start()

    screen = player.play(until=at_trial(10))
    server.kill()
    server.start()
    page.driver.refresh()
    assert player.screen() == screen

    player.play(until=at_trial(12))
    data = player.trials()
    assert data["trial"].tolist() == [*range(1, 12)]
    assert data["prediction"].tolist() == list(player.placed.values())[-11:]
    assert data.query("interrupted == 1")["trial"].tolist() == [1, 3, 5, 8, 10]
    study = dr.read(folder)
    assert study.missed["missed"].sum() == 0
    assert any("Kept 5 interrupted trials" in note for note in study.notes)


def test_the_bucket_follows_touches_and_held_keys_and_stops_at_the_edge(join):
    player = join("helicopter", at_trial(1))
    player.screen()
    for action in ("fast_right", "fast_right", "slow_left"):
        player.tap(player.button(action))
    position = player.position()
    assert position != 150
    player.tap(player.button("confirm"))
    player.wait("#error circle")
    player.play(until=at_trial(2))
    player.press("F", ["keyDown"])
    player.wait("#marker[aria-valuenow='0']")
    player.press("F", ["keyUp"])
    player.press("g" + RIGHT + ENTER)
    player.wait("#progress[value^='0.16']")
    assert player.trials()[["prediction", "touch"]].values.tolist() == [[position, 1], [0, 0]]


def test_ratings_need_a_move_and_take_arrows_and_a_held_key_presses_once(join):
    player = join("effort", at("rate"))
    screen = player.screen()
    player.stop_clock()
    player.press(" ")
    assert player.screen() == screen, "a rating cannot be confirmed before it is made"
    player.press(RIGHT * 4 + LEFT + " ")
    player.wait_to_leave(screen)
    screen = player.screen()
    player.tap(player.at(1070, 540))
    player.tap(player.button("confirm"))
    player.wait_to_leave(screen)
    screen = player.screen()
    for n in range(10):
        player.send_key(" ", "Space", autoRepeat=n > 0)
    player.pass_time(60)
    player.wait_to_leave(screen)
    columns = ["effort_belief", "prediction", "presses", "touch"]
    assert player.trials()[columns].values.tolist() == [[52, 75, 1, 1]]


def test_keys_go_by_position(join):
    player = join("helicopter", at_trial(1))
    player.screen()
    player.stop_clock()
    player.send_key("о", "KeyJ")  # Russian
    assert player.position() == 156
    player.send_key("h", "KeyJ")  # Dvorak
    assert player.position() == 162


def test_the_visible_practice_guides_the_bucket_after_a_near_miss(join, page):
    player = join("helicopter", at("aim", "Practice"))
    screen = player.screen()
    assert not page.find("#hint").is_displayed()
    player.steer(screen["helicopter"] + (3 if screen["helicopter"] < 150 else -3), 6)
    player.press(" ")
    player.wait_to_leave(screen)
    screen = player.screen()
    assert "Follow the arrow" in page.find("#hint").text
    assert page.all("#guide path")
    assert not page.all("#guide .star")
    player.steer(screen["helicopter"], 6)
    player.wait("#guide .star")
    player.act(screen)
    assert player.screen()["hits"] == 1
    assert not page.find("#hint").is_displayed()


OVERLAP = """(() => {
    const box = (selector) => document.querySelector(selector).getBoundingClientRect();
    const [text, picture] = [box("#words p"), box("#picture")];
    const outside = [...document.querySelectorAll("#words p, #controls div, .anchor, #score")]
        .map((each) => each.getBoundingClientRect())
        .some((each) => each.left < 0 || each.right > innerWidth || each.bottom > innerHeight);
    return outside || text.top < 0 || (picture.height > 0 && text.bottom > picture.top);
})()"""


def test_a_labs_long_words_stay_text_and_clear_of_the_picture(join, page, quick):
    words = "<b>Größe</b> &amp; Donaudampfschifffahrt. " * 16
    texts = "\n".join(
        f'{name} = "{words[:length]}"'
        for names, length in [("story maximum ratings rate_effort", 999), ("done most_effort", 60)]
        for name in names.split()
    )
    status = f'[text]\npractice = "{"W" * 30}"\nscore = "{"W" * 30}"'
    quick.write_text(f"{QUICK}\n{status}\n[effort.text]\n{texts}", encoding="utf-8")
    player = join("effort", size=(800, 600))
    player.stop_clock()
    player.screen()
    assert player.text() == words
    assert page.find("html").size["height"] == 600, "the sky must lie behind the pale words"
    while (screen := player.screen())["kind"] != "rate":
        assert not page.evaluate(OVERLAP), screen
        player.act(screen)
    assert not page.evaluate(OVERLAP)
