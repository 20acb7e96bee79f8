"""Learn when to service an assembly line's stations, and where their tasks go meanwhile.

The names in `__all__` are the Python API. They load on first use, so importing this is quick.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assembly_sim.api import (
        Batched,
        InputError,
        Line,
        LineView,
        Simulation,
        StationView,
        TrainedPolicy,
        balance_line,
        evaluate_line,
        evaluate_policy,
        fit_line,
        improve_line,
        load_line,
        load_policy,
        schedule_jobs,
        train_policy,
    )

__all__ = [
    "Batched",
    "InputError",
    "Line",
    "LineView",
    "Simulation",
    "StationView",
    "TrainedPolicy",
    "balance_line",
    "evaluate_line",
    "evaluate_policy",
    "fit_line",
    "improve_line",
    "load_line",
    "load_policy",
    "schedule_jobs",
    "train_policy",
]


def __getattr__(name: str) -> Any:
    """Return a name of the Python API, which is imported on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from assembly_sim import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
