"""The calls that take options, each imported when first used.

An editor reads source and runs nothing, so `calls.pyi` spells out their options for it.
"""

lazy from deltarule.papers import replicate
lazy from deltarule.study import read
lazy from deltarule.workflow.analyze import analyze, demo
lazy from deltarule.workflow.check import check, recover
lazy from deltarule.workflow.describe import describe
lazy from deltarule.workflow.fit import fit
lazy from deltarule.workflow.power import power
lazy from deltarule.workflow.simulate import simulate

__all__ = [
    "analyze",
    "check",
    "demo",
    "describe",
    "fit",
    "power",
    "read",
    "recover",
    "replicate",
    "simulate",
]
