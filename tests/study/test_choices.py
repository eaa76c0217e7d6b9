"""Studies of choices: labels, missed trials, what was on offer and what it paid."""

import json

import numpy as np
import pandas as pd
import pytest

from deltarule.errors import InputError
from deltarule.study import Scale, read, write_study
from deltarule.study.options_on_offer import offered_labels


def bandit(options="AB", people=2, n=24, seed=0, **columns):
    """Everyone goes through the options in turn."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "participant": np.repeat([f"p{seed}{i}" for i in range(people)], n),
            "choice": np.tile(np.resize(np.array(list(options), object), n), people),
            "outcome": rng.integers(0, 2, people * n).astype(float),
        }
    )
    return frame.assign(**columns)


def whole():
    frame = bandit(["1", "2"], context=["x", "x", "y"] * 16, best_option="2", forced=0.0)
    first = frame["choice"] == "1"
    frame = frame.assign(forgone=2.5 - frame["outcome"], stake_1=1.0, stake_2=3.0)
    return frame.assign(
        payoff_1=frame["outcome"].where(first, frame["forgone"]),
        payoff_2=frame["forgone"].where(first, frame["outcome"]),
    )


def changed(frame, row, **cells):
    frame = frame.astype(dict.fromkeys(cells, object))
    frame.loc[row, list(cells)] = list(cells.values())
    return frame


def offers(study):
    return ["".join(row.dropna()) for _, row in offered_labels(study.data).iterrows()]


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    return str(caught.value)


def test_a_table_as_hbayesdm_takes_it_needs_no_options(tmp_path):
    (tmp_path / "a.txt").write_text("subjID\tchoice\toutcome\n1\t1\t25\n1\t2.0\t-25\n2\t1\t25\n")
    study = read(tmp_path / "a.txt")
    assert (study.paradigm, study.scale) == ("choice", Scale(-25, 25, 50))
    assert study.data["choice"].tolist() == ["1", "2", "1"]
    assert offers(study) == ["12"] * 3
    assert "Outcomes    -25 to 25" in repr(study)
    assert "every trial is taken to offer 1 and 2" in study.notes[0]


def test_a_prediction_decides_the_paradigm():
    frame = bandit(prediction=0.5)
    assert read(frame.assign(outcome=frame["outcome"] / 2), scale=(0, 1)).paradigm == "prediction"
    for options in ({"paradigm": "choice"}, {"column": {"prediction": ""}}):
        study = read(frame, **options)
        assert (study.paradigm, "prediction" in study.data) == ("choice", False)
    assert "--column choice=NAME" in refusal(bandit().rename(columns={"choice": "key"}))


@pytest.mark.parametrize(
    "option",
    [{"scale": (0, 1)}, {"circular": True}, {"noise_sd": 1}, {"resolution": 1}],
    ids=str,
)
def test_options_for_positions_are_refused(option):
    assert f"no use for --{next(iter(option)).replace('_', '-')}" in refusal(bandit(), **option)


def test_every_role_is_saved_and_read_back(tmp_path):
    frame = changed(whole(), 3, choice=None, outcome="timeout").assign(payoff_total=7)
    study = read(frame, column={"payoff_total": ""}, by="context")
    assert (study.scale, study.missed["missed"].tolist()) == (Scale(0, 2.5, 2.5), [1])
    write_study(study, tmp_path)
    for back in (read(tmp_path), read(study, by="context")):
        pd.testing.assert_frame_equal(back.data, study.data)
        assert (back.digest(), back.notes) == (study.digest(), study.notes)


def test_excluding_from_a_study_keeps_its_options_and_range():
    frame = pd.concat([bandit("ABC", 1, outcome=[0, 1, 5] * 8), bandit("A", 1, seed=1)])
    rest = read(read(frame), exclude="p00")
    assert (set(offers(rest)), rest.scale.high) == ({"ABC"}, 5)


def test_spellings_of_a_label_are_one_option():
    frame = bandit(
        ["Deck A", "Deck B", "Deck A", "deck a ", "Deck B", "DeckB"], best_option="DECK A"
    )
    study = read(frame.assign(**{"Stake deck a": 1, "stake_deckb": 2}))
    assert set(offers(study)) == {"Deck ADeck B"}
    assert set(study.data["best_option"]) == {"Deck A"}
    assert study.data.loc[0, ["stake_Deck A", "stake_Deck B"]].tolist() == [1, 2]


@pytest.mark.parametrize("word", ["none", "NA", "Timeout", "no response", None])
def test_a_word_for_a_miss_is_no_option(word):
    study = read(changed(bandit(), 2, choice=word, outcome=-99))
    assert (set(offers(study)), study.scale) == ({"AB"}, Scale(0, 1, 1))
    assert study.data.loc[2, ["choice", "outcome"]].isna().all()


@pytest.mark.parametrize("code", [0, -1, -99, 9, 999, "x"])
def test_a_code_for_a_miss_is_asked_about(code):
    frame = changed(bandit([1, 2]), 2, choice=code, outcome=0)
    assert "row 2" in refusal(frame)
    assert f"--missed={code}" in refusal(frame)
    assert set(offers(read(frame, missed=[code]))) == {"12"}
    assert len(offered_labels(read(frame, offered=[1, 2, code]).data).columns) == 3


@pytest.mark.parametrize("options", [[0, 1], [-1, 1], [0, 1, 2], range(1, 10)], ids=str)
def test_options_may_be_numbered_like_codes(options):
    assert set(offered_labels(read(bandit(options, n=90)).data).loc[0]) == set(map(str, options))


@pytest.mark.parametrize("columns", [{}, {"offered_1": "go", "offered_2": "none"}])
def test_an_option_may_be_named_like_a_miss(columns):
    frame = bandit(["go", "none"], **columns)
    assert "could be an option" in refusal(frame)
    assert read(frame, offered=["go", "none"]).data["choice"].tolist() == frame["choice"].tolist()


def test_a_code_in_a_spare_slot_is_no_option():
    frame = bandit([1, 2], offered_1=1, offered_2=2, offered_3=0)
    assert "--missed=0" in refusal(frame)
    assert set(offers(read(frame, missed="0"))) == {"12"}


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (pd.concat([bandit("ABC"), bandit("A", seed=1)]), ["ABC"] * 96),
        (pd.concat([bandit("A"), bandit("B", seed=1)]), ["AB"] * 96),
        (bandit("AB", best_option="C"), ["ABC"] * 48),
        (bandit("AB", payoff_C=1), ["ABC"] * 48),
        (bandit(["left"], best_option="right"), ["leftright"] * 48),
        (bandit("ACBD", context=["x", "y"] * 24), ["AB", "CD"] * 24),
        (bandit("ACBD", context=["x", "y"] * 24, stake_A=1, stake_B=1, stake_C=1, stake_D=1),
         ["AB", "CD"] * 24),
        (pd.concat([bandit("AB", block=1), bandit("CD", block=2)]),
         (["AB"] * 24 + ["CD"] * 24) * 2),
        (pd.concat([bandit("AB"), bandit("CD", seed=1), bandit("C", seed=2)]),
         ["AB"] * 48 + ["CD"] * 96),
    ],
)  # fmt: skip
def test_what_was_on_offer_is_worked_out(frame, expected):
    assert offers(read(frame)) == expected


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (bandit("A"), "only one option"),
        (pd.concat([bandit("AB"), bandit("BC", seed=1)]), "and another 'B' and 'C'"),
        (pd.concat([bandit("AB"), bandit("C", seed=1)]), "what 'C' was chosen over"),
        (bandit("AABBCA", context=["x", "y"] * 24), "another only 'A' and 'B'"),
        (pd.concat([bandit("AB", 5, block=1), bandit("ABC", 5, block=2)]), "where block is 1"),
        (bandit("ACBD", n=100, pair=["x", "y"] * 100), "--column context=pair"),
    ],
)
def test_what_cannot_be_worked_out_is_asked_for(frame, reason):
    assert reason in refusal(frame)
    assert set(offers(read(frame, offered=list("DCBA")))) == {"ABCD"}


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"choice": "3"}, "the choice '3' was not on offer"),
        ({"offered_2": "1.0"}, "offered twice"),
        ({"offered_2": None, "best_option": None}, "needs exactly two options"),
        ({"payoff_1": 2}, "the outcome differs from that option's payoff"),
        ({"payoff_2": 2}, "the forgone differs from that option's payoff"),
        ({"stake_2": None}, "has no stake"),
        ({"best_option": "left"}, "the best option 'left' is not among"),
        ({"context": None}, "the context is missing"),
        ({"outcome": -999}, "lies far from all others"),
    ],
)
def test_a_contradiction_is_refused_with_its_row(tmp_path, cells, problem):
    frame = changed(whole().assign(offered_1=1, offered_2=2), 4, **cells)
    frame.to_csv(tmp_path / "a.csv", index=False)
    message = refusal(tmp_path / "a.csv")
    assert "a.csv, row 6: " in message
    assert problem in message


@pytest.mark.parametrize(
    ("frame", "options", "problem"),
    [
        (bandit(payoff_total=1), {}, "--column payoff_total="),
        (bandit(stake_A=1), {}, "has no stake"),
        (bandit([1, 2], best_option=[0, 1] * 24), {}, "the best option '0'"),
        (bandit([0, 1], best_option=[1, 2] * 24), {}, "the best option '2'"),
        (bandit(outcome=1), {}, "nothing to learn from"),
        (bandit(), {"outcome_scale": (0.5, 1)}, "outcome 0 is outside the scale"),
        (bandit(choice=np.linspace(1, 2, 48)), {}, "48 different values"),
        (bandit(range(1, 202), n=804), {}, "the limit is 200"),
        (bandit(offered_1="A", offered_2="B"), {"offered": "C"}, "leave out --offered"),
    ],
)
def test_what_is_no_study_of_choices_is_refused(frame, options, problem):
    assert problem in refusal(frame, **options)


def test_blocks_with_the_same_counts_are_no_copies():
    frame = bandit(
        "ABABABABBABA", 1, 12, block=np.repeat([1, 2, 1], 4), outcome=[0, 1] * 4 + [1, 0] * 2
    )
    assert read(frame).data["block"].nunique() == 3


def test_a_bids_dataset_of_choices_is_read_with_its_sidecar(tmp_path):
    frame = changed(bandit([1, 2]), 2, choice=0)
    for label, rows in frame.groupby("participant"):
        path = tmp_path / f"sub-{label}" / "beh" / f"sub-{label}_task-x_beh.tsv"
        path.parent.mkdir(parents=True)
        rows.iloc[:, 1:].rename(columns={"choice": "arm"}).to_csv(path, sep="\t", index=False)
    declared = {"column": {"choice": "arm"}, "missed": ["0"]}
    (tmp_path / "task-x_beh.json").write_text(json.dumps({"deltarule": declared}))
    assert read(tmp_path).digest() == read(frame, missed="0").digest()


def test_an_export_with_feedback_on_rows_of_its_own_is_joined(tmp_path):
    frame = bandit(["f", "j"])
    for label, rows in frame.groupby("participant"):
        records = [{"task": "welcome", "response": "x"}]
        for row in rows.itertuples():
            records += [{"task": "pick", "response": row.choice}]
            records += [{"task": "feedback", "won": bool(row.outcome)}]
        (tmp_path / f"{label}.json").write_text(json.dumps(records))
    study = read(tmp_path, column={"choice": "response", "outcome": "won"}, where="task!=welcome")
    assert study.data[frame.columns].to_numpy().tolist() == frame.to_numpy().tolist()


def test_three_armed_reversals_need_no_options(real_data):
    study = read(real_data / "zorowitz2023/trials.tsv", covariate=["age", "gad7"])
    assert (len(study.data), study.data["block"].nunique()) == (34_740, 1)
    assert offered_labels(study.data).drop_duplicates().to_numpy().tolist() == [["1", "2", "3"]]


def test_pairs_drawn_from_four_options_need_their_columns(real_data):
    path = real_data / "fontanesi2019/trials.tsv"
    assert "--column offered_1=NAME" in refusal(path)
    study = read(path, column={"offered_1": "option_better", "offered_2": "option_worse"})
    assert study.scale == Scale(26, 64, 38)


def at_random(people=4, n=80):
    return bandit(
        people=people, n=n, choice=np.random.default_rng(1).choice(["f", "j"], people * n)
    )


@pytest.mark.parametrize(
    ("alter", "message"),
    [
        (lambda f: changed(f, 7, choice="k"), "'k' could be an option"),
        (lambda f: f.assign(pair=np.arange(len(f)) % 3), "context=pair"),
        (lambda f: f.assign(outcome=f.groupby("participant")["outcome"].cumsum()), "running total"),
        (
            lambda f: f.assign(outcome=f["outcome"].where(f.index < 160, 2 * f["outcome"] - 1)),
            "coded in several ways",
        ),
        (lambda f: changed(f.assign(outcome=f.index * 37 % 98), 7, outcome=-99), "-99 lies far"),
        (
            lambda f: f.assign(
                block=1 + (f.index % 80 >= 60), outcome=f["outcome"].where(f.index % 80 < 60)
            ),
            "values start afresh",
        ),
        (
            lambda f: f.assign(
                choice=np.resize(list("ACEBDF"), len(f)), best_option=np.resize(list("ACE"), len(f))
            ),
            "best option changes",
        ),
    ],
)
def test_what_would_distort_the_fits_is_asked_about(alter, message):
    assert len(read(at_random()).data) == 320
    with pytest.raises(InputError, match=message):
        read(alter(at_random()))
