from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import deltarule as dr
from deltarule.analysis.agents import keep_participants
from deltarule.inference import Engine, latent_variables, log_posterior, simulate_study
from deltarule.models import get_model
from deltarule.papers.bruckner2020 import PAPER, counterparts
from deltarule.papers.bruckner2020.behaviour import SHIFT_EFFECT, measure_everything
from deltarule.papers.bruckner2020.conclusions import above_younger_adults
from deltarule.papers.bruckner2020.experiments import (
    FIRST,
    FOLDERS,
    FOLLOW_UP,
    read_experiment,
    rows_of,
)
from deltarule.papers.bruckner2020.optima import fit_published
from deltarule.papers.bruckner2020.published import CONTROL, MIXTURE, SIMULATOR, as_published
from deltarule.papers.bruckner2020.satisficing import LEARNER, SATISFICER, printed_values
from deltarule.papers.claims import NO_CAUSE, count_causes

PUBLISHED_FITS = [(FIRST, MIXTURE), (FIRST, CONTROL), (FOLLOW_UP, MIXTURE)]
TRIALS = 100
RESPONSE = {"motor_noise": 4.0, "update_noise": 0.2, "start_bias": 0.3}
STAYING = {"perseveration_midpoint": 8.0, "perseveration_slope": -0.2}


def follow_up_file(number, group, rng):
    """A stable and a shifting block in the authors' layout, by someone who half learns."""
    shifting = np.arange(2 * TRIALS) >= TRIALS
    mean = rng.integers(0, 301, TRIALS // 5).repeat(10)
    outcome = (mean + rng.normal(0, 17.5, 2 * TRIALS)).round().clip(0, 300)
    prediction = np.full(2 * TRIALS, 150.0)
    for t in range(1, 2 * TRIALS):
        update = 0.7 * (outcome[t - 1] - prediction[t - 1]) + rng.normal(0, 4)
        moves = shifting[t] or rng.random() < 0.6
        prediction[t] = np.clip(prediction[t - 1] + moves * update, 0, 300)
    return pd.DataFrame(
        {
            "subj_num": number,
            "age_group": group,
            "new_block": 1 * (np.arange(2 * TRIALS) % TRIALS == 0),
            "x_t": outcome,
            "b_t": prediction,
            "mu_t": mean,
            "c_t": 1 * (np.arange(2 * TRIALS) % 10 == 0),
            "r_t": rng.choice([0.25, 1], 2 * TRIALS),
            "sigma": 17.5,
            "v_t": 1 * (rng.random(2 * TRIALS) < 0.1),
            "z_t": np.roll(prediction, 1) + shifting * rng.normal(0, 40, 2 * TRIALS),
            "cond": np.where(shifting, "main_push", "main_noPush"),
        }
    )


@pytest.fixture(scope="module")
def files():
    rng = np.random.default_rng(0)
    return [follow_up_file(n, group, rng) for n, group in enumerate([1, 3, 4] * 3, start=1)]


@pytest.fixture(scope="module")
def study(files):
    return dr.read(pd.concat(files, ignore_index=True))


def everyone_at(study, **values):
    return study.data[["participant"]].drop_duplicates().assign(**LEARNER | values)


@pytest.mark.parametrize(("model", "staying"), [(MIXTURE, STAYING), (CONTROL, {})])
def test_the_published_likelihood_is_the_printed_mixture(study, files, model, staying):
    prepared, values = as_published(study), everyone_at(study, **RESPONSE, **staying)
    assert prepared.data["catch"].tolist() == pd.concat(files)["v_t"].tolist()
    raw = files[0]
    learned = latent_variables(prepared, get_model("bayes"), values)["predicted_update"][: len(raw)]
    update = raw["b_t"].diff().shift(-1)
    shift = (raw["z_t"].clip(0, 300).shift(-1) - raw["b_t"]) * (1 - raw["new_block"])
    intended = learned + 0.3 * shift
    midpoint, slope = staying.values() or (-30, -1.5)
    stay = special.expit(slope * (intended.abs() - midpoint))
    stay = stay.mask(raw["cond"] == "main_push", 1e-5)
    spike = np.where(update == 0, 1 - 1e-5, 1e-5)
    p = stay * spike + (1 - stay) * stats.norm.pdf(update, intended, 4 + 0.2 * intended.abs())
    expected = np.log(p[raw["new_block"].shift(-1) == 0]).sum()
    found = log_posterior(prepared, model, values)["log_likelihood"][0]
    assert found == pytest.approx(expected, abs=1e-8)


def test_the_simulator_perseverates_at_its_rate_and_only_in_stable_blocks(study):
    values = everyone_at(study, **RESPONSE, perseveration_midpoint=0.0, perseveration_slope=0.0)
    played = simulate_study(as_published(study), SIMULATOR, values)
    inside = played.data["prediction"].between(1, 299) & played.transitions["update"].notna()
    shares = played.transitions["stayed"][inside].groupby(played.data["condition"]).mean()
    assert shares["stable"] == pytest.approx(0.5, abs=0.05)
    assert shares["shifting"] == 0


def test_the_satisficer_follows_equations_21_to_23(study):
    values = printed_values(study)
    played = simulate_study(as_published(study), SATISFICER, values)
    steps = played.transitions.assign(
        best=latent_variables(played, SATISFICER, values)["predicted_update"],
        criterion=played.data["group"].map({"younger adults": 0.48}).fillna(0.4),
    )[played.data["prediction"].shift(-1).between(20, 280)].dropna()
    movement = steps["best"] - steps["shift"]
    quantile = np.where(movement >= 0, steps["criterion"], 1 - steps["criterion"])
    stop = stats.norm.ppf(quantile, movement, 20)
    satisfied = np.sign(stop) != np.sign(movement)
    moved = steps["update"] - steps["shift"]
    assert satisfied.sum() > 100 and moved[satisfied].abs().max() < 0.001
    assert stats.kstest((moved - stop)[~satisfied], stats.norm(0, 5).cdf).pvalue > 0.01


def test_measures_follow_the_papers_definitions(study, files):
    raw = files[0]
    own = rows_of(measure_everything(study), participant="1").set_index(["measure", "condition"])
    repeats = (raw["b_t"].diff() == 0) & (raw["new_block"] == 0)
    stable, shifting = repeats[:TRIALS].sum() / TRIALS, repeats[TRIALS:].sum() / TRIALS
    assert own.loc[("perseveration", "stable"), "value"] == pytest.approx(stable)
    assert own.loc[("perseveration", SHIFT_EFFECT), "value"] == pytest.approx(shifting - stable)
    steady = raw[(raw["c_t"] == 0) & (raw["r_t"] == 1)]
    error = (steady["mu_t"] - steady["b_t"]).abs().mean()
    assert own.loc[("estimation_error", "high reward"), "value"] == pytest.approx(error)


def test_a_difference_in_the_wrong_direction_does_not_hold():
    low, high = pd.Series(np.arange(10.0)), pd.Series(np.arange(10.0) + 20)
    holds, _ = above_younger_adults({"children": high, "younger adults": low, "older adults": high})
    assert holds
    holds, _ = above_younger_adults({"children": low, "younger adults": high, "older adults": low})
    assert not holds


def test_only_a_copy_that_is_rounded_is_said_to_be(study):
    rounded = replace(study, data=study.data.assign(prediction=study.data["prediction"].round()))
    sections = ["Follow-up: learning rate", "Follow-up: sample", "First experiment: learning rate"]
    exact, coarse = (
        set(counterparts.notes_on_the_copy({FOLLOW_UP: each}, sections))
        for each in (study, rounded)
    )
    assert exact == {"Follow-up: Identical Picture", "Follow-up: Spot-a-Word"}
    assert coarse - exact == {"Follow-up: learning rate"}


def test_a_wrong_path_is_told_what_to_clone(tmp_path):
    with pytest.raises(dr.InputError, match=r"git clone https://github\.com/rasmusbruckner/"):
        dr.replicate("bruckner2020", tmp_path)


def test_a_clone_that_lacks_a_group_is_refused(tmp_path, files):
    (folder := tmp_path / FOLDERS[FOLLOW_UP]).mkdir(parents=True)
    for number, file in enumerate(files):
        if file["age_group"][0] != 4:
            file.to_csv(folder / f"sub-{number + 1}_behav.tsv", sep="\t", index=False)
    with pytest.raises(dr.InputError, match="lacks older adults"):
        read_experiment(tmp_path, FOLLOW_UP)


def test_the_later_copy_gives_the_test_scores_and_blames_its_rounding(real_data):
    studies = {name: read_experiment(real_data / "bruckner2020-current", name) for name in FOLDERS}
    measures = [measure_everything(each).assign(experiment=name) for name, each in studies.items()]
    computed = counterparts.model_free_numbers({"measures": pd.concat(measures)})
    claims = PAPER.claims(computed, counterparts.notes_on_the_copy(studies, computed), partly=True)
    missed = claims[claims["verdict"] != "reproduced"]
    assert len(missed) and missed["note"].str.contains("rounded to 0.5").all()
    assert not missed["section"].str.contains("First|Picture|Word").any()


def best_known(real_data, experiment, model):
    name = {"mixture": "bayes+perseveration", "control": "bayes"}[model.name]
    file = f"{FOLDERS[experiment].split('/')[1]}.{name}.published.tsv"
    path = real_data.parent / "expected" / file
    if not path.exists():
        pytest.skip("no table of the best known optima lies beside the data")
    return pd.read_csv(path, sep="\t", dtype={"participant": str}).set_index("participant")


@pytest.mark.parametrize(("experiment", "model"), PUBLISHED_FITS)
def test_the_likelihood_agrees_at_the_best_known_optima(real_data, experiment, model):
    best = best_known(real_data, experiment, model)
    study = as_published(read_experiment(real_data / "bruckner2020", experiment))
    ours = log_posterior(study, model, best.reset_index()).set_index("participant")
    assert (ours["log_posterior"] - best["log_posterior"]).abs().max(skipna=False) < 1e-6


@pytest.mark.parametrize(("experiment", "people"), [(FIRST, ["2", "9"]), (FOLLOW_UP, ["27", "77"])])
def test_another_seed_finds_the_narrow_peaks_too(real_data, experiment, people):
    study = keep_participants(read_experiment(real_data / "bruckner2020", experiment), people)
    fit = fit_published(as_published(study), MIXTURE, Engine(seed=11), intervals=False)
    best = best_known(real_data, experiment, MIXTURE).loc[people, "log_posterior"]
    assert list(fit.fits["log_posterior"]) == pytest.approx(list(best), abs=1e-4)


UNEXPLAINED = {
    (section, claim)
    for section, claims in {
        "First experiment: mixture model, uncertainty underestimation": [
            "all groups: H",
            "children: median",
            "children: Q1",
        ],
        "First experiment: mixture model, reward bias": [
            "all groups: H",
            "children: median",
            "children: Q1",
            "children: Q3",
        ],
        "First experiment: mixture model, catch noise": ["children: median", "younger adults: Q3"],
        "First experiment: control model, uncertainty underestimation": [
            "adolescents: Q1",
            "older adults: median",
            "older adults: Q3",
            "adolescents vs older adults: U",
            "younger adults vs older adults: U",
            "younger adults vs older adults: p",
        ],
        "Follow-up: mixture model, catch noise": ["all groups: H"],
    }.items()
    for claim in claims
}


def differing_claims(claims):
    return set(claims.query("verdict == 'differs'")[["section", "claim"]].itertuples(index=False))


def explained_claims():
    """Those with a footnote in printed.toml, which show it when every number is wrong."""
    wrong = defaultdict(lambda: defaultdict(lambda: defaultdict(lambda: 1e9)))
    noted = PAPER.claims(wrong, {}).query("note not in ['', @NO_CAUSE]")
    return set(noted[["section", "claim"]].itertuples(index=False))


def test_seeds_rank_two_people_alike_who_all_but_tie(real_data):
    study = read_experiment(real_data / "bruckner2020", FOLLOW_UP)
    pair = as_published(keep_participants(study, ["50", "61"]))
    one, other = (
        fit_published(pair, MIXTURE, Engine(seed=seed), intervals=False).values["update_noise"]
        for seed in (1, 2)
    )
    assert np.ptp(one) < 1e-6 and list(one) == pytest.approx(list(other), abs=1e-9)


def test_the_whole_replication(real_data, tmp_path):
    results = dr.replicate("bruckner2020", real_data / "bruckner2020")
    claims = results.claims
    assert len(claims) == 650
    scores = claims["section"].str.contains("Picture|Word")
    assert set(claims.loc[scores, "verdict"]) == {"not in data"}
    model_free = ~scores & ~claims["section"].str.contains("model|regression")
    assert set(claims.loc[model_free, "verdict"]) == {"reproduced"}
    adolescents = claims["section"].str.contains("mixture") & claims["claim"].str.match("adol\\w+:")
    assert set(claims.loc[adolescents, "verdict"]) == {"reproduced"}
    assert differing_claims(claims) == explained_claims() | UNEXPLAINED
    assert differing_claims(claims[claims["note"] == NO_CAUSE]) == UNEXPLAINED
    assert list(count_causes(claims).values()) == [21, 16, 16, 14, 1]

    failed = results.conclusions.query("not holds")
    assert list(failed["conclusion"]) == [
        "the first experiment shows no age effect on surprise sensitivity or hazard rate",
        "in the control model, uncertainty underestimation differs by age",
        "without perseveration the age groups would perform alike",
    ]
    assert list(failed["likelihood"]) == ["default", "published", "published"]
    assert list(results.conclusions.query("turns_without != ''")["conclusion"]) == [
        "older adults underestimate uncertainty more than younger ones"
    ]

    folder = results.save(tmp_path / "replication")
    assert len(list((folder / "figures").iterdir())) == 20
    assert dr.load(folder).claims["printed"].tolist() == claims["printed"].tolist()

    for experiment, model in PUBLISHED_FITS:
        fits = rows_of(results.fits, experiment=experiment, model=model.name)
        best = best_known(real_data, experiment, model)["log_posterior"]
        gaps = fits.set_index("participant")["log_posterior"] - best
        assert gaps.min(skipna=False) > -1 and (gaps < -0.01).sum() <= 1
