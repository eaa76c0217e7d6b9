"""The reduced Bayesian model against its rivals, and how well confidence is recovered.

Run: python benchmarks/volatility.py rivals al_data/first_experiment
     python benchmarks/volatility.py confidence
"""

import sys

import deltarule as dr

RIVALS = ("bayes", "kalman", "vkf", "pearce-hall", "hgf-continuous")
WITH_CONFIDENCE = (
    ("helicopter", "bayes+perseveration+confidence"),
    ("helicopter", "vkf+perseveration+confidence"),
    ("probability", "optimal-binary+perseveration+confidence"),
    ("probability", "hgf3+perseveration+confidence"),
)


def rivals(folder: str) -> None:
    fit = dr.fit(folder, [f"{learner}+perseveration" for learner in RIVALS])
    columns = ["model", "summed_bic", "difference", "n_best"]
    print(fit.comparison.query("group == 'all'")[columns].to_string(), flush=True)
    print(fit.comparison.groupby("group")["model"].first(), fit.fits["status"].value_counts())

    # Only `bayes` knows of catch trials and rewards, which may be all that it wins by.
    blind = {"catch_noise": 1e6, "reward_bias": 0}
    others = dr.fit(
        fit, [dr.get_model("bayes+perseveration", fix=blind), "fixed-rate+perseveration"]
    )
    print(others.fits.groupby("model")["bic"].sum(), flush=True)

    recovered = dr.recover(fit, recovery=50)
    print(
        recovered.model_recovery.pivot(
            index="simulated", columns="selected", values="share"
        ).to_string()
    )
    print(recovered.recovery[["model", "parameter", "n", "correlation"]].to_string())


def confidence(people: int = 100) -> None:
    for task, model in WITH_CONFIDENCE:
        simulated = dr.simulate(task, model, people)
        found = dr.fit(simulated, model).parameters
        found = found.merge(simulated.true_parameters, on=["participant", "parameter"])
        each = found.groupby("parameter", sort=False)[["value", "estimate"]]
        correlations = each.corr().xs("value", level=1)["estimate"].filter(like="confidence")
        print(model, correlations.round(3).to_dict(), flush=True)


if __name__ == "__main__":
    dr.tune_process()
    {"rivals": rivals, "confidence": confidence}[sys.argv[1]](*sys.argv[2:])
