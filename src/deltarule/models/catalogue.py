"""Finds models by name, in the catalogue or in a user's file."""

import re
import runpy
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from deltarule.errors import InputError, unknown
from deltarule.models.learners.bayes import bayes
from deltarule.models.learners.delta_rule import fixed_rate, rw1, rw2
from deltarule.models.learners.filters import kalman, pearce_hall, vkf, vkf_binary
from deltarule.models.learners.hgf import hgf2, hgf3, hgf3_classic, hgf_continuous
from deltarule.models.learners.optimal import optimal
from deltarule.models.learners.optimal_binary import optimal_binary
from deltarule.models.learners.tracker import learner_of
from deltarule.models.learners.values import hidden_state, q1, q2, q_confirmatory, win_stay
from deltarule.models.model import Model
from deltarule.models.observations import OBSERVATIONS
from deltarule.models.parts import Learner, Response
from deltarule.models.responses.choices import kernel, softmax, sticky
from deltarule.models.responses.confidence import confidence
from deltarule.models.responses.positions import gaussian, perseveration, rating, satisficing
from deltarule.models.variants import as_variant, own_options, refuse_overruling

Spec = str | Model | Learner | tuple[str | Learner | Response, ...]
"""A model's name, or its parts: a learner, or a tuple of a learner and its responses."""

PartsIn = Callable[[Path], dict[str, Any]]

LEARNERS = {
    part.name: part
    for part in (
        *(replace(fixed_rate, name="fixed-rate"), bayes, optimal, rw1, rw2, q1, q2),
        replace(q_confirmatory, name="q-confirmatory"),
        replace(win_stay, name="win-stay"),
        replace(hidden_state, name="hidden-state"),
        *map(learner_of, (pearce_hall, kalman, vkf, vkf_binary, optimal_binary)),
        *map(learner_of, (hgf2, hgf3, hgf3_classic, hgf_continuous)),
    )
}
RESPONSES = {
    part.name: part
    for part in (gaussian, perseveration, satisficing, rating, softmax, sticky, kernel, confidence)
}

_PART = re.compile(
    r"(?:^|\+)((?!(?:{})\+).*?\.py:\w+|[^+]+)".format("|".join(LEARNERS | RESPONSES))
)
"""A part of a model's name. The path to a user's file may hold a + too."""


def _rating_model(learner: Learner, suffix: str) -> Model:
    freed = {"-prior": "prior_belief", "-floor": "noise_floor"}
    changes = {name: {"fixed": None} for mark, name in freed.items() if mark in suffix}
    return Model(learner.name + suffix, learner, rating, changes)


RATING_MODELS = {
    learner.name + suffix: _rating_model(learner, suffix)
    for learner in (rw1, rw2)
    for suffix in ("", "-prior", "-floor", "-prior-floor")
}


def model_names(scores: str | None = None, binary: bool | None = None) -> list[str]:
    """The built-in models: all, or those that score this, with yes-or-no outcomes or without.

    >>> [name for name in model_names("choices", binary=False) if "hgf" in name]
    ['hgf-continuous+softmax', 'hgf-continuous+sticky', 'hgf-continuous+kernel']
    """
    unsuited = {True: "amounts", False: "binary", None: None}[binary]
    names = [
        name if form is learner and response.name == form.response else f"{name}+{response.name}"
        for name, learner in LEARNERS.items()
        if name not in RATING_MODELS and learner.outcomes != unsuited
        for form in (learner, *learner.variants.values())
        for response in RESPONSES.values()
        if response.scores == RESPONSES[form.response].scores and scores in (None, response.scores)
    ]
    return names + list(RATING_MODELS) * (scores in (None, "ratings"))


MODEL_NAMES = model_names()
_SUITED = {
    "prediction": model_names("updates", binary=False),
    "rating": model_names("ratings", binary=False),
    "probability": model_names("updates", binary=True) + model_names("ratings", binary=True),
    "choice": model_names("choices"),
}


def built_in_parts(model: Model) -> dict[str, str]:
    """The names of those of its parts that are the catalogue's own, and not merely namesakes.

    >>> built_in_parts(get_model("rw1-floor"))
    {'learner': 'rw1', 'response': 'rating'}
    """
    parts: dict[str, Any] = {"learner": (model.learner, LEARNERS)} | {
        "response" if place == 1 else f"response {place}": (response, RESPONSES)
        for place, response in enumerate(model.responses, 1)
    }
    return {
        kind: part.name
        for kind, (part, known) in parts.items()
        if part in (own := known.get(part.name), *getattr(own, "variants", {}).values())
    }


def is_built_in(model: Model) -> bool:
    return len(built_in_parts(model)) == 1 + len(model.responses)


def get_model(
    spec: Spec, *, name: str | None = None, scores: str | None = None, **choices: Any
) -> Model:
    """One model. The other keywords are those of `get_models`.

    With a `name` it can be compared with the same model without these choices.

    >>> get_model("bayes+gaussian"), get_model("q1", free="lapse", name="lapsing")
    (Model('bayes'), Model('lapsing'))
    """
    model = get_models([spec], scores=scores, **choices)[0]
    if name in MODEL_NAMES and name != model.name:
        raise InputError(f"{name} is another, built-in model. Choose a name that is not taken.")
    return model if name is None else as_variant(model, choices, name)


def get_models(
    specs: Sequence[Spec],
    *,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    prior: Mapping[str, tuple[float, float] | None] | None = None,
    split: Mapping[str, str] | None = None,
    scores: str | None = None,
) -> list[Model]:
    """The models, with each choice applied to every one that has the parameter it names.

    A learner that is named alone, and has a variant for what a study `scores`, takes that one.
    """
    # A user's file is run afresh on each call, since it or a table that it reads may have changed.
    parts_in = cache(_parts_in)
    models = _distinct([_find(spec, parts_in, scores) for spec in specs])
    fix, bound, prior, split = fix or {}, bound or {}, prior or {}, split or {}
    free = [free] if isinstance(free, str) else free or []
    for_all = {"fix": fix, "free": free, "bound": bound, "prior": prior, "split": split}
    for model in models:
        refuse_overruling(model, for_all)
    for name in set(fix) & {*free, *split}:
        raise InputError(f"{name} cannot be fixed and also freed or split. Choose one.")

    changes: list[tuple[str, dict[str, Any]]] = [
        *((name, {"fixed": None}) for name in [*free, *split]),
        *((name, {"fixed": float(value)}) for name, value in fix.items()),
        *((name, {"low": low, "high": high}) for name, (low, high) in bound.items()),
        *((name, {"prior": pair and tuple(pair)}) for name, pair in prior.items()),
    ]
    known = dict.fromkeys(name for model in models for name in model.declared)
    for name, fields in changes:
        if name not in known:
            raise unknown("parameter", name, known)
        models = [model.changed(name, **fields) for model in models]
    for name in [*bound, *prior]:
        if not any(model.is_free(name) for model in models):
            raise InputError(
                f"{name} is fixed, so bounds or a prior do nothing. Add --free {name}."
            )
    return [model.split(split) for model in models]


def list_models(paradigm: str | None = None) -> pd.DataFrame:
    """A row for each parameter of each built-in model, or of those that suit a paradigm.

    Numbers that follow the data's units hold for a scale from 0 to `stated_on`.
    """
    if paradigm is not None and paradigm not in _SUITED:
        raise unknown("--paradigm", paradigm, _SUITED)
    rows = []
    for model in get_models(MODEL_NAMES if paradigm is None else _SUITED[paradigm]):
        for name, declared in model.declared.items():
            parameter = replace(declared, **model.changes.get(name, {}))
            rows.append(
                {
                    "model": model.name,
                    "parameter": name,
                    "low": float(parameter.low),
                    "high": float(parameter.high),
                    "fixed": parameter.fixed,
                    "prior": "N({:g}, {:g}²)".format(*parameter.prior) if parameter.prior else "",
                    "stated_on": parameter.stated_on if parameter.unit else None,
                    "only_with": parameter.only_with[0] if parameter.only_with else "",
                    "meaning": parameter.meaning,
                }
            )
    return pd.DataFrame(rows)


def _distinct(models: list[Model]) -> list[Model]:
    named: dict[str, Model] = {}
    for model in models:
        if vars(named.setdefault(model.name, model)) != vars(model):
            raise InputError(
                f"Two different models are named {model.name}. Rename one of them: "
                '--model "MODEL --name NAME", or in Python get_model(MODEL, name="NAME").'
            )
    return list(named.values())


def _find(spec: Spec, parts_in: PartsIn, scores: str | None) -> Model:
    if isinstance(spec, Model):
        return spec
    if isinstance(spec, tuple):
        return _combine(spec, parts_in, scores)
    if not isinstance(spec, str):
        return _combine((spec,), parts_in, scores)
    spec, own = own_options(spec)
    if own:
        return get_model(_find(spec, parts_in, scores), **own)
    if spec in RATING_MODELS:
        return RATING_MODELS[spec]
    learner, *responses = _PART.findall(spec) or [spec]
    if learner not in LEARNERS and ".py:" not in learner:
        raise unknown("model", spec, MODEL_NAMES)
    if not responses and isinstance(whole := _part(learner, LEARNERS, "learner", parts_in), Model):
        return whole
    return _combine((learner, *responses), parts_in, scores)


def _combine(specs: tuple[Any, ...], parts_in: PartsIn, scores: str | None) -> Model:
    learner = _part(specs[0], LEARNERS, "learner", parts_in)
    responses = tuple(_part(each, RESPONSES, "response", parts_in) for each in specs[1:])
    if isinstance(learner, Response):
        raise InputError(f"{learner.name} is a response. Name a learner first, as in bayes+NAME.")
    for part, kind in ((learner, Learner), *((each, Response) for each in responses)):
        if not isinstance(part, kind):
            word = kind.__name__.lower()
            label = getattr(part, "__name__", getattr(part, "name", part))
            raise InputError(f"{label} is not a {word}. Put @dr.{word}(...) above the function.")
    usual = _part(learner.response, RESPONSES, "response", parts_in)
    name = "+".join(part.name for part in [learner, *responses * (responses != (usual,))])
    has_main = bool(responses) and responses[0].observation in OBSERVATIONS.values()
    learner = learner.variants.get(responses[0].scores if has_main else scores, learner)
    usual = _part(learner.response, RESPONSES, "response", parts_in)
    responses = responses if has_main else (usual, *responses)
    for one, other in combinations([learner, *responses], 2):
        if one is not learner and one.observation.column == other.observation.column:
            raise InputError(
                f"{one.name} and {other.name} both score the {one.observation.column}. Keep one."
            )
        for both in set(one.parameters) & set(other.parameters):
            raise InputError(f"{one.name} and {other.name} both declare {both}. Rename one.")
    if confidence in responses and responses[0].scores == "choices":
        raise InputError(
            "confidence is rated with a prediction, not with a choice. Try "
            f"{name.removesuffix('+confidence')}."
        )
    if (wanted := responses[0].observation.hands) != usual.observation.hands:
        raise InputError(
            f"{learner.name} learns its {usual.observation.hands}, but {responses[0].name} scores "
            f"{responses[0].scores} from the learner's {wanted}. Try {learner.name}+{usual.name}."
        )
    return Model(name, learner, responses[0], further=responses[1:])


def _part(spec: Any, catalogue: Mapping[str, Any], kind: str, parts_in: PartsIn) -> Any:
    if not isinstance(spec, str):
        return spec
    file, separator, name = spec.rpartition(".py:")
    if separator:
        path = Path(file + ".py").expanduser().resolve()
        if not path.is_file():
            raise InputError(f"{file}.py: no such file. Give the path to the file with your model.")
        catalogue = parts_in(path)
    if name not in catalogue:
        raise unknown(kind, name, catalogue)
    return catalogue[name]


def _parts_in(path: Path) -> dict[str, Any]:
    try:
        found = runpy.run_path(str(path))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(f"{path.name}{''.join(lines[-1:])}: {error}") from error
    return {
        name: value
        for name, value in found.items()
        if callable(value) or isinstance(value, Learner | Response | Model)
    }
