"""The models of earlier results. A folder never makes us run a file, and a name proves nothing."""

from dataclasses import replace

import numpy as np

from deltarule.errors import InputError
from deltarule.inference import log_posterior
from deltarule.models import Model, Spec, built_in_parts, get_model
from deltarule.models.model import Variant
from deltarule.paradigms import paradigm_of
from deltarule.study import UNIT
from deltarule.workflow.results import Results


def earlier_model(results: Results, name: str, spec: Spec | None = None) -> Model:
    """A model with the fixed values, bounds, priors and splits that it had in these results.

    A loaded model of the user's own needs its `spec`.
    """
    parts, is_guess = results.run["built_in"][name], "migrated_from" in results.run
    scores = paradigm_of(results.study).observation if results.study else None
    named = None if spec is None else get_model(spec, scores=scores)
    if named and not is_guess and built_in_parts(named) != parts:
        raise InputError(
            f"The {name} in these results is not the model that you named: one is built in and the "
            "other is your own. Give the one that was fitted."
        )
    if name in results.fitted:
        return results.fitted[name].model
    own = InputError(f"{name} is not a built-in model. Say where it is with --model.")
    if named:
        found = named
    elif len(parts) == 1 + len(results.run["observations"]):
        found = get_model(tuple(parts.values()))
    else:
        raise own

    splits = results.run["splits"].get(name, {})
    model = Model(name, found.learner, found.response, splits=splits, further=found.further)
    if is_variant_in(results, name):
        model = replace(model, variant=Variant(**results.run["variants"][name]))
    declared = results.models[results.models["model"] == name].set_index("parameter")
    assert results.study is not None
    names = {n: of for of in model.declared for n in model.names_in(results.study, of)}
    if set(names) != set(declared.index):
        raise (
            own
            if spec is None
            else InputError(
                f"The {name} in these results has other parameters than the model that you named: "
                f"{', '.join(declared.index)}. Give the one that was fitted."
            )
        )
    for row in declared.itertuples():
        model = model.changed(
            names[row.Index],
            low=row.low,
            high=row.high,
            fixed=None if np.isnan(row.fixed) else row.fixed,
            prior=None if np.isnan(row.prior_sd) else (row.prior_mean, row.prior_sd),
        )
    if spec is None and is_guess and not _gives_saved_likelihood(results, model):
        raise own
    return model


def is_variant_in(results: Results, spec: Spec | None) -> bool:
    """Whether this is the name that a model with choices of its own had in these results."""
    return isinstance(spec, str) and spec in results.run.get("variants", ())


def _gives_saved_likelihood(results: Results, model: Model) -> bool:
    """Format 1 did not record whose a model was, but a namesake of the user's shows in the fit."""
    # A hierarchical fit's own likelihood is integrated, and only its trials have the plain one.
    is_plain = not results.run["hierarchical"]
    if not (is_plain or results.run.get("latents_at") == "individual"):
        return True
    saved = results.tables.get("fits" if is_plain else "trials")
    if saved is None or (estimates := results.parameters.query("model == @model.name")).empty:
        return True
    assert results.study is not None
    values = estimates.pivot(index=UNIT, columns="parameter", values="estimate").reset_index()
    found = log_posterior(results.study, model, values).set_index(UNIT)["log_likelihood"]
    expected = saved[saved["model"] == model.name].groupby(UNIT)["log_likelihood"].sum()
    return bool(np.allclose(found, expected[found.index], atol=1e-3, rtol=0))
