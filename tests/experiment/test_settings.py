import pytest

from deltarule.errors import InputError
from deltarule.experiment.folder import keep_copy
from deltarule.experiment.session import SCRIPTS
from deltarule.experiment.settings import DEFAULTS, load_settings
from deltarule.paradigms import get_task


@pytest.mark.parametrize("task", [*map(get_task, SCRIPTS)], ids=[*SCRIPTS])
def test_the_defaults_are_those_of_the_simulated_task(task):
    settings = load_settings(task.name)
    assert settings["blocks"] * settings["trials_per_block"] == task.trials
    for name in settings.keys() & vars(task).keys():
        assert settings[name] == pytest.approx(getattr(task, name)), name


def test_a_partial_file_is_laid_over_the_defaults(tmp_path):
    path = tmp_path / "de.toml"
    text = '[text]\nnext = "Weiter"\n[helicopter]\nblocks = 2\n[helicopter.text]\ndrop = "Los ✓"'
    path.write_text(text, encoding="utf-8-sig")
    settings = load_settings("helicopter-shifting", path)
    assert (settings["blocks"], settings["trials_per_block"], settings["shift_sd"]) == (2, 100, 20)
    assert [settings["text"][name] for name in ("next", "drop", "fast")] == [
        "Weiter",
        "Los ✓",
        "fast",
    ]


def test_the_shifting_task_takes_from_helicopter_what_the_lab_did_not_give_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        "[helicopter]\nnoise_sd = [12]\nhigh_points = 9\n[helicopter.text]\nbags = 'Taschen'\n"
        "[helicopter-shifting]\nhigh_points = 5"
    )
    settings = load_settings("helicopter-shifting", path)
    assert [settings[name] for name in ("noise_sd", "high_points", "low_points")] == [[12], 5, 1]
    assert settings["text"]["bags"] == "Taschen"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[helicopter]\nblock = 2", "Did you mean 'blocks'"),
        ("[helicoptr]", "Did you mean 'helicopter'"),
        ("[helicopter]\nblocks = 0", "helicopter.blocks is 0. It must be from 1 to 100"),
        ("[helicopter]\nblocks = 2.5", "a whole number"),
        ("[helicopter]\nblocks = true", "a whole number"),
        ("[helicopter]\nnoise_sd = []", "at least one entry"),
        ("[helicopter]\nnoise_sd = [10, nan]", "from 0.1 to 100"),
        ("[helicopter]\nshift_sd = 20", "Unknown setting 'shift_sd'"),
        ('[text]\nrest = "{punkte}"', "Use only {score}"),
        ("[text\n", "line 1"),
        ('[keys]\npress = ["Space"]', 'keys.press has "Space".*Write " "'),
        ('[keys]\nslow_left = ["Left"]', 'Write "ArrowLeft"'),
        ('[keys]\nconfirm = ["Control"]', "no key can send"),
        ('[keys]\nconfirm = [""]', "no key can send"),
        ('[keys]\nconfirm = ["F"]', "keys.fast_left has already"),
        ('[keys]\npress = ["b", "b"]', "Give each key once"),
        ('[key_names]\nReturn = "x"', 'Write "Enter"'),
        ("[key_names]\nf = 1", "text in quotes"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.toml.*{message}"):
        load_settings("helicopter", tmp_path / "mine.toml")


def test_a_labs_settings_replace_the_defaults_but_not_its_earlier_settings(tmp_path, quick):
    kept = tmp_path / "code" / "settings.toml"
    for source in (DEFAULTS, quick, quick):
        keep_copy(source, source.read_text(), kept, DEFAULTS.read_text())
    with pytest.raises(InputError, match="differs from"):
        keep_copy(DEFAULTS, DEFAULTS.read_text(), kept, DEFAULTS.read_text())
    assert kept.read_text() == quick.read_text()
