"""Models run at set values: the paper's examples, its Fig. 5, and the two Bayesian observers."""

import numpy as np
import pandas as pd

from deltarule.analysis.agents import keep_participants
from deltarule.analysis.held_out import expected_measures
from deltarule.analysis.observers import free_run, learning_curve
from deltarule.inference import normative_values, simulate_study
from deltarule.models import get_model
from deltarule.papers.bruckner2020.behaviour import measure_learning
from deltarule.papers.bruckner2020.experiments import CHILDREN, Tables, rows_of
from deltarule.papers.bruckner2020.published import NO_PERSEVERATION, SIMULATOR, as_published
from deltarule.papers.bruckner2020.satisficing import LEARNER, SATISFICER, printed_values
from deltarule.paradigms.strata import Strata
from deltarule.study import Study

REDUCED, FULL = get_model("bayes"), get_model("optimal")
EXAMPLE_BIAS = 0.5
DEVIATIONS = {
    "uncertainty_underestimation": (1, 4),
    "surprise_sensitivity": (0.5, 0.2),
    "hazard_rate": (0.4, 0.8),
}


def observers(study: Study) -> Tables:
    """The reduced and the full Bayesian observer on everyone's outcomes, at normative values."""
    runs = {
        model.name: free_run(study, model, normative_values(study, model))
        for model in (REDUCED, FULL)
    }
    data, sessions = study.data, Strata.of_sessions(study)
    reduced, full = runs.values()
    steady = data["changepoint"] == 0
    errors = {
        f"estimation_error of {name}": (run["prediction"] - data["true_mean"]).abs().where(steady)
        for name, run in runs.items()
    }
    apart = {"distance": (reduced["prediction"] - full["prediction"]).abs()}
    measures = {name: sessions.mean(values) for name, values in (errors | apart).items()}
    updates = (sessions.z_scores(run["predicted_update"]) for run in runs.values())
    (measures["correlation of updates"],) = sessions.slopes(*updates)

    first = data["participant"] == data["participant"].iloc[0]
    examples = [run.join(data[["outcome", "true_mean"]])[first] for run in runs.values()]
    return {"observers": sessions.table(measures), "examples": pd.concat(examples)}


def learning_curves(study: Study) -> Tables:
    """The learning rate against the prediction error, with one parameter at a time changed."""
    errors = np.arange(0.0, 81, 2)
    setting = {"scale": study.scale, "noise_sd": study.data["noise_sd"].min()}
    curves = [
        pd.DataFrame({"parameter": name, "value": value, "prediction_error": errors}).assign(
            learning_rate=learning_curve(REDUCED, LEARNER | {name: value}, errors, **setting)
        )
        for name, others in DEVIATIONS.items()
        for value in (LEARNER[name], *others)
    ]
    return {"learning_curves": pd.concat(curves)}


def satisficing_simulation(follow_up: Study, seed: int) -> Tables:
    """Fig. 5's agents, one on each participant's sequence."""
    study = as_published(follow_up)
    measures = expected_measures(
        study, SATISFICER, printed_values(study), seed=seed, repeats=1, measure=measure_learning
    )
    return {"simulations": measures.assign(model=SATISFICER.name, simulation="as printed")}


def shifted_examples(follow_up: Study, seed: int) -> Tables:
    """One child's sequence, played by a learner with a start bias and by the satisficer."""
    child = rows_of(follow_up.data, group=CHILDREN)["participant"].head(1)
    study = as_published(keep_participants(follow_up, child))
    biased = {"start_bias": EXAMPLE_BIAS, "motor_noise": 0.1, "update_noise": 0.0}
    values = printed_values(study).assign(**biased, **NO_PERSEVERATION)
    examples = []
    for model in (SIMULATOR, SATISFICER):
        played = simulate_study(study, model, values, seed=seed, purpose="example")
        columns = ["participant", "condition", "block", "trial", "outcome", "true_mean", "start"]
        trials = played.data[[*columns, "prediction"]].join(played.transitions["shift"])
        examples.append(trials.assign(model=model.name))
    return {"examples": pd.concat(examples)}
