"""Learners and responses, each a pure JAX function of one trial."""

from deltarule.models.catalogue import (
    MODEL_NAMES,
    Spec,
    built_in_parts,
    get_model,
    get_models,
    is_built_in,
    list_models,
    model_names,
)
from deltarule.models.model import Model
from deltarule.models.observations import Cell, Ratings, normal_mass
from deltarule.models.parameter import Parameter
from deltarule.models.parts import Learner, Response, learner, response

__all__ = [
    "MODEL_NAMES",
    "Cell",
    "Learner",
    "Model",
    "Parameter",
    "Ratings",
    "Response",
    "Spec",
    "built_in_parts",
    "get_model",
    "get_models",
    "is_built_in",
    "learner",
    "list_models",
    "model_names",
    "normal_mass",
    "response",
]
