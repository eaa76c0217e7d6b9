"""The calls that take options, each imported when first used.

An editor reads source and runs nothing, so `calls.pyi` spells out their options for it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    "deltarule",
    submod_attrs={
        "papers": ["replicate"],
        "study": ["read"],
        "workflow.analyze": ["analyze", "demo"],
        "workflow.check": ["check", "recover"],
        "workflow.describe": ["describe"],
        "workflow.fit": ["fit"],
        "workflow.power": ["power"],
        "workflow.simulate": ["simulate"],
    },
)
