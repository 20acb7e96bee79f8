"""Store a line's plans under the names of their bases, variants, stations, models and tasks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from assembly_sim.model.graph import graph_of
from assembly_sim.model.parameters import NONE
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import BASES, VARIANT_NAMES


def named_plans(spec: Line, table: Any) -> dict[str, Any]:
    """Return a table of plans together with the names along each of its axes, for storing.

    The bases are home and the best balance, and a variant covers or relieves one station.
    """
    return {
        "bases": list(BASES),
        "variants": list(VARIANT_NAMES),
        "stations": [station.name for station in spec.stations],
        "tasks": {model: list(graph_of(spec, model).names) for model in spec.models},
        "table": table,
    }


def plans_from(spec: Line, stored: Mapping[str, Any]) -> Array:
    """Return a stored table of plans, with its tasks and models in the order that `spec` has.

    Raise ValueError if the bases, variants or stations differ: networks know those by their place.
    """
    table = np.asarray(stored["table"])
    today = named_plans(spec, stored["table"])
    if any(stored[key] != today[key] for key in ("bases", "variants", "stations")):
        raise ValueError("its plans have other names")
    plans = np.full_like(table, NONE)
    for model, (name, tasks) in enumerate(today["tasks"].items()):
        places = {task: t for t, task in enumerate(stored["tasks"][name])}
        source = table[..., list(stored["tasks"]).index(name), :]
        plans[..., model, : len(tasks)] = source[..., [places[task] for task in tasks]]
    return plans
