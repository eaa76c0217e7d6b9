"""Results stand for their study wherever one is taken. This layer knows them only by that."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Protocol

from deltarule.errors import InputError
from deltarule.study.study import Study


class HoldsStudy(Protocol):
    study: Study | None
    run: dict[str, Any]


def held_study(data: Any) -> Any:
    """A copy of a study or of that of results, and anything else as it is.

    Its table may have been edited since it worked out its `transitions`, and may be again before
    results have worked out theirs. pandas copies a column only when that happens.
    """
    if isinstance(data, Study):
        return replace(data, data=data.data.copy(deep=False))
    own = getattr(data, "__dict__", {})  # a DataFrame's columns would pass for attributes
    if not {"study", "run"} <= own.keys():
        return data
    if data.study is None:
        raise InputError(f"The results of {data.run['command']} hold no trials to analyse.")
    return held_study(data.study)


def takes_results[Value](function: Callable[..., Value]) -> Callable[..., Value]:
    """Lets results be given as the function's `study`."""
    signature = inspect.signature(function)

    @wraps(function)
    def taking(*args: Any, **kwargs: Any) -> Value:
        given = signature.bind(*args, **kwargs)
        given.arguments["study"] = held_study(given.arguments["study"])
        return function(*given.args, **given.kwargs)

    return taking
