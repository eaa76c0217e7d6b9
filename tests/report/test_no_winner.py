"""Summed BIC and random effects that disagree decisively."""

from dataclasses import replace

import numpy as np
import pytest

from deltarule.report import attention, findings, write_report
from deltarule.workflow.fit import Candidates

BEST, OTHER = "fixed-rate+perseveration", "fixed-rate"


def test_the_random_effects_favourite_contends_though_it_is_last_by_bic(results):
    fit = results.fitted[OTHER]
    few = fit.fits["participant"].isin(["2", "3"])

    def with_bic(name, bic):
        return replace(
            fit, model=replace(fit.model, name=name), fits=fit.fits.assign(model=name, bic=bic)
        )

    def fitted(lead):
        bics = {"a": np.where(few, 0, 1000), "b": np.where(few, 100, 1000), "c": 1000 - lead}
        return Candidates({name: with_bic(name, bic) for name, bic in bics.items()})

    contested, plain = fitted(5), fitted(-5)
    assert [each.model.name for each in contested.ranked] == ["a", "b", "c"]
    assert [each.model.name for each in contested.contenders] == ["a", "c"]
    assert contested.record()["runner_up"] == contested.record()["rival_model"] == "c"
    assert (plain.record()["runner_up"], plain.record()["rival_model"]) == ("b", None)


def favour(tables, chance):
    comparison = tables["comparison"]
    for column in ("exceedance", "protected_exceedance"):
        comparison[column] = np.where(comparison["model"] == OTHER, chance, 1 - chance)


@pytest.mark.parametrize(("chance", "wins"), [(0.89, True), (0.9, False)])
def test_no_model_is_called_best_if_the_methods_disagree(tables, results, chance, wins):
    favour(tables, chance)
    told = findings(tables, results.run)
    [about_models] = [text for text in told if text.startswith("Of 2 models")]
    assert ("best" in about_models) == wins
    assert attention(tables, results.run)[0].startswith("No model wins") != wins
    assert (f"Under {OTHER}, learning_rate differs between" in " ".join(told)) != wins


def test_both_models_have_their_estimates_and_tests(tables, results, tmp_path):
    favour(tables, 0.99)
    tables["tests"] = tables["tests"].query("model != ''")
    kept = ("parameters", "models", "tests", "comparison", "fits", "data")
    page = write_report({name: tables[name] for name in kept}, results.run, tmp_path)
    sections = page.read_text(encoding="utf-8").split("<section ")
    first, second = (text for text in sections if text.startswith('id="parameters'))
    for model, text in ((BEST, first), (OTHER, second)):
        assert f"Parameters of {model}: medians and Kruskal-Wallis tests" in text
    assert len(list(tmp_path.glob("figures/*"))) == "".join(sections).count("<figure>")
