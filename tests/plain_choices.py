"""Every model of choices as a plain loop, written from docs/models.md alone."""

import math

import pandas as pd
from plain_trackers import TRACKERS


def learned(learner, p, values, shown, chosen, middle):
    """The options' values after the outcomes that were `shown`."""
    if learner == "win-stay":
        return {k: float((k == chosen) == (shown[chosen] > middle)) for k in values}
    if learner == "hidden-state":
        weights, h = dict(values), p["hazard_rate"]
        for good in values:
            for option, r in shown.items():
                pays = p["reward_probability"] if option == good else 1 - p["reward_probability"]
                weights[good] *= pays**r * (1 - pays) ** (1 - r)
        total = sum(weights.values())
        return {
            k: (1 - h) * w / total + h * (1 - w / total) / (len(values) - 1)
            for k, w in weights.items()
        }
    new = {k: q + p["forgetting"] * (p["initial_value"] - q) for k, q in values.items()}
    for option, r in shown.items():
        error = r - values[option]
        if learner == "q1":
            rate = p["learning_rate"]
        elif learner == "q2":
            rate = p["learning_rate_positive" if error > 0 else "learning_rate_negative"]
        else:
            confirms = error > 0 if option == chosen else error <= 0
            rate = p["learning_rate_confirming" if confirms else "learning_rate_disconfirming"]
        new[option] = values[option] + rate * error
    return new


def tracked(trackers, p, shown):
    """The options' values, once each tracker has seen its outcome or drifted without one."""
    for option, tracker in trackers.items() if shown else ():
        if option in shown:
            tracker.see(tracker.low + tracker.width * shown[option])
        else:
            tracker.drift()
    bonus = p.get("exploration_bonus", 0)
    return {k: (t.belief + bonus * t.sd() - t.low) / t.width for k, t in trackers.items()}


def on_offer(row):
    return [value for name, value in row.items() if name.startswith("offered_") and pd.notna(value)]


def log_likelihood(name, p, study, participant):
    learner, _, response = name.partition("+")
    everyone, low, width = study.data, study.scale.low, study.scale.width
    everyone = everyone if "context" in everyone else everyone.assign(context="only")
    largest, total = everyone.filter(like="stake_").max().max(), 0
    own = everyone[everyone["participant"] == participant]
    for (_, context), trials in own.groupby(["block", "context"]):
        outcomes = everyone[everyone["context"] == context].filter(["outcome", "forgone"])
        middle = ((outcomes.min().min() + outcomes.max().max()) / 2 - low) / width
        rows = trials.to_dict("records")
        options = {option for row in rows for option in on_offer(row)}
        start = 1 / len(options) if learner == "hidden-state" else p.get("initial_value", 0.5)
        values, trace = dict.fromkeys(options, start), dict.fromkeys(options, 0)
        if kind := TRACKERS.get(learner):
            trackers = {k: kind(p, low + width * start, low, width) for k in options}
            values = tracked(trackers, p, {})
        for row in rows:
            chosen, offered = row["choice"], on_offer(row)
            if pd.isna(chosen):
                continue
            if row.get("forced") != 1:
                weights = {
                    k: math.exp(
                        p["inverse_temperature"]
                        * values[k]
                        * (row[f"stake_{k}"] / largest if f"stake_{k}" in row else 1)
                        + p.get("stickiness", 0) * trace[k]
                    )
                    for k in offered
                }
                share = weights[chosen] / sum(weights.values())
                total += math.log((1 - p["lapse"]) * share + p["lapse"] / len(offered))
            for k in offered:
                trace[k] += (p["stickiness_rate"] if response == "kernel" else 1) * (
                    (k == chosen) - trace[k]
                )
            if pd.notna(row["outcome"]):
                shown = {chosen: (row["outcome"] - low) / width}
                if pd.notna(row.get("forgone")):
                    [other] = set(offered) - {chosen}
                    shown[other] = (row["forgone"] - low) / width
                if kind:
                    values = tracked(trackers, p, shown)
                else:
                    values = learned(learner, p, values, shown, chosen, middle)
    return total
