"""Fit, compare and check models of learning from prediction errors."""

lazy from deltarule.analysis.comparison import select_model
lazy from deltarule.calls import (
    analyze,
    check,
    demo,
    describe,
    fit,
    power,
    read,
    recover,
    replicate,
    simulate,
)
lazy from deltarule.errors import InputError
lazy from deltarule.inference import check_model
lazy from deltarule.loading import load
lazy from deltarule.models import (
    Cell,
    Model,
    Parameter,
    Ratings,
    get_model,
    learner,
    list_models,
    normal_mass,
    response,
)
lazy from deltarule.startup import tune_process
lazy from deltarule.study import Study
lazy from deltarule.workflow.results import Results

__version__ = "0.1.0"
__all__ = [
    "Cell",
    "InputError",
    "Model",
    "Parameter",
    "Ratings",
    "Results",
    "Study",
    "analyze",
    "check",
    "check_model",
    "demo",
    "describe",
    "fit",
    "get_model",
    "learner",
    "list_models",
    "load",
    "normal_mass",
    "power",
    "read",
    "recover",
    "replicate",
    "response",
    "select_model",
    "simulate",
    "tune_process",
]
