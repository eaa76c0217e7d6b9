"""Whether a hierarchical fit's effects within people keep their word, by seeded simulation.

    python benchmarks/calibration_within.py effects | nuts [--model rw1|q1] [--alike] [--studies N]
    python benchmarks/calibration_within.py reliability [--studies N]

`effects` and `nuts`: two groups of 15 have a block on a drug and one off it in each of two
sessions. A block has 20 to 60 trials, and a fifth of the people miss one session. People's rates
and effects are drawn in the rate's own units, so the fit's Gaussian log odds are not exactly true.
The drug raises the rate by 0.1 in even studies, and the second session in odd ones. No other effect
is real. People differ in each effect with an SD of 0.06, or with `--alike` not at all.

`reliability`: 80 people do two sessions of 60 trials of the reversal task, under `q1`.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from timing import show

import deltarule as dr

EFFECT, SPREAD, PEOPLE = 0.1, 0.06, 30
TASKS = {"rw1": "effort", "q1": "reversal"}


def blocks(task, cells, lengths, seed):
    """Everyone's trials in these cells. `lengths` is people by cells, with 0 for a missed one."""
    from deltarule.paradigms import get_task

    labels, parts = [str(number) for number in range(len(lengths))], []
    for place, cell in enumerate(cells):
        study = get_task(task).design(labels, seed=10 * seed + place, trials=lengths.max())
        rows = study.data.assign(person=study.data["participant"].astype(int), **cell)
        rows = rows[rows.groupby("person").cumcount() < lengths[rows["person"], place]]
        parts.append(rows.assign(block=rows["block"] + 100 * place))
    data = pd.concat(parts).sort_values("person", kind="stable", ignore_index=True)
    return replace(study, data=data)


def crossed_study(model, alike, seed):
    from deltarule.inference import simulate_study
    from deltarule.models import get_model

    rng = np.random.default_rng(seed)
    cells = [{"session": s, "drug": d} for s in "12" for d in ("active", "placebo")]
    lengths = rng.integers(20, 61, (PEOPLE, 2, 2))
    lengths[rng.permutation(PEOPLE)[: PEOPLE // 5], rng.integers(2, size=PEOPLE // 5)] = 0
    study = blocks(TASKS[model], cells, lengths.reshape(PEOPLE, 4), seed)
    person = study.data["person"]
    data = study.data.assign(group=np.where(person % 2, "b", "a"), age=rng.random(PEOPLE)[person])
    study = replace(study, data=data, covariates=("age",), groups=("a", "b"))

    units = data[["participant", "session", "person"]].drop_duplicates()
    real = [EFFECT, 0, 0] if seed % 2 == 0 else [0, EFFECT, 0]
    effects = rng.normal(real, SPREAD * (not alike), (PEOPLE, 3))[units["person"]].T
    mean, late = rng.uniform(0.25, 0.65, PEOPLE)[units["person"]], (units["session"] == "2") - 0.5
    values = units.assign(inverse_temperature=rng.uniform(3, 9, PEOPLE)[units["person"]])
    for level, on in (("active", 0.5), ("placebo", -0.5)):
        rate = mean + on * effects[0] + late * effects[1] + on * late * effects[2]
        values[f"learning_rate[{level}]"] = rate.clip(0.01, 0.99)
    split = get_model(model, split={"learning_rate": "drug"})
    return simulate_study(study, split, values, seed=seed)


def effects_of(given, seed, method="em"):
    from deltarule.inference import Engine, fit_hierarchical
    from deltarule.models import get_model

    study, within = (
        crossed_study(given.model, given.alike, seed),
        {"learning_rate": ["drug", "session"]},
    )
    fit = fit_hierarchical(study, get_model(given.model), Engine(seed=seed), method, within)
    rows = fit.population.query("parameter == 'learning_rate'").dropna(subset="p")
    true = EFFECT * (rows["factor"] == ("session" if seed % 2 else "drug"))
    return rows.assign(true=true, study=seed, converged=fit.converged)


def with_error(each_study):
    """The mean over studies, whose effects need not be independent, and its standard error."""
    return f"{each_study.mean():.1%} ± {each_study.sem():.1%}"


def effects(given):
    found = []
    for seed in range(given.studies):
        found.append(effects_of(given, seed))
        if len(found) % 25 == 0 or len(found) == given.studies:
            summarise(pd.concat(found))


def summarise(rows):
    converged = rows.groupby("study")["converged"].first()
    print(f"\nOf {len(converged)} studies so far, {(~converged).sum()} did not converge.")
    rows = rows[rows["converged"]].assign(
        missed=lambda rows: (rows["true"] < rows["low"]) | (rows["true"] > rows["high"])
    )
    null, real = rows[rows["true"] == 0], rows[rows["true"] > 0]
    for index, (kind, some) in enumerate(null.groupby("kind")):
        rejected = with_error((some["p"] < 0.05).groupby(some["study"]).mean())
        show({"No effect": kind, "Tests": len(some), "Rejected": rejected}, header=index == 0)
    covered, mean = with_error(~real["missed"]), real["estimate"].mean()
    print(f"The real effect: covered in {covered}, and {mean:.4f} on average", flush=True)


def against_nuts(given):
    for seed in range(given.studies):
        em, nuts = (effects_of(given, seed, method) for method in ("em", "nuts"))
        width, (real,) = nuts["high"] - nuts["low"], em.index[em["true"] > 0]
        ratio = (em["high"] - em["low"]) / width
        cells = {
            name: "{estimate:.3f} ({low:.3f} to {high:.3f})".format(**table.loc[real])
            for name, table in (("EM", em), ("NUTS", nuts))
        }
        apart = (abs(em["estimate"] - nuts["estimate"]) / width).max()
        cells |= {"Furthest apart, of the interval": f"{apart:.1%}"}
        cells |= {"EM's widths over NUTS's": f"{ratio.min():.2f} to {ratio.max():.2f}"}
        show({"Study": seed, **cells, "Converged": nuts["converged"].all()}, header=seed == 0)


def reliability(given):
    from deltarule.inference import simulate_study
    from deltarule.inference.search.axes import Axes, logistic
    from deltarule.models import get_model

    model, names, people = get_model("q1"), ["inverse_temperature", "learning_rate"], 80
    axes = Axes(model.declared[name] for name in names)

    def true_values(count, lasting, rng):
        shared, own = rng.standard_normal((count, 1, 2)), rng.standard_normal((count, 2, 2))
        normal = np.sqrt(lasting) * shared + np.sqrt(1 - lasting) * own
        return axes.value(logistic(axes.typical_mean + axes.typical_sd * normal))

    for lasting in (0.8, 0.4):
        many, found = true_values(200_000, lasting, np.random.default_rng(0)), []
        for seed in range(given.studies):
            study = blocks(
                "reversal", [{"session": s} for s in "12"], np.full((people, 2), 60), seed
            )
            values = study.data[["participant", "session"]].drop_duplicates()
            values[names] = true_values(people, lasting, np.random.default_rng(seed)).reshape(-1, 2)
            study = simulate_study(study, model, values, seed=seed)
            results = dr.fit(study, "q1", hierarchical="em", within="session", seed=seed)
            found.append(results.tables.get("reliability"))
        for place, name in enumerate(names):
            rows = pd.concat(found).query("measure == @name")
            true = np.corrcoef(many[..., place].T)[0, 1]
            means = {
                title: f"{rows[column].mean():.2f} ± {rows[column].sem():.2f}"
                for title, column in (("Joint model", "joint"), ("ICC of the estimates", "icc"))
            }
            covered = ((rows["joint_low"] < true) & (true < rows["joint_high"])).sum()
            row = {"Parameter": name, "True": f"{true:.2f}", **means}
            show(
                row | {"Covered": f"{covered} of {len(rows)}"}, header=(lasting, place) == (0.8, 0)
            )


def main():
    checks = {
        "effects": (effects, 600),
        "nuts": (against_nuts, 3),
        "reliability": (reliability, 20),
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("--model", choices=TASKS, default="rw1")
    parser.add_argument("--alike", action="store_true")
    parser.add_argument("--studies", type=int)
    given = parser.parse_args()
    check, usual = checks[given.check]
    given.studies = given.studies or usual
    dr.tune_process()
    check(given)
    print(f"{given.studies} studies, {time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
