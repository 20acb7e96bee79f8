"""The versions of what the agents see. A stored policy names the one that it was trained on."""

from collections.abc import Callable
from typing import NamedTuple

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.sim.core.decisions import features_v1, features_v2, features_v4
from assembly_sim.sim.core.decisions.features_v2 import observe_components, observe_stations
from assembly_sim.sim.core.decisions.features_v4 import add_to_components, add_to_stations
from assembly_sim.sim.core.decisions.known import KnownState

TEXTBOOK_FEATURES, PLANT_FEATURES, DETAILED_FEATURES = 1, 2, 4
ON_COARSE_LINE = {PLANT_FEATURES: 3, DETAILED_FEATURES: 5}
"""For each version, the same with zeros for the flow of single parts."""
FLOW = (*(features_v2.STATION_FEATURES[place] for place in features_v2.FLOW), *features_v4.FLOW)
"""The names of those features."""
Observer = Callable[[LineArrays, KnownState, Array], None]


class Features(NamedTuple):
    """`observe(line, known, row)` fills a row that begins with `names` for each unit."""

    names: tuple[str, ...]
    by_component: bool
    """Or else a unit is a station."""
    line_width: Callable[[LineArrays], int]
    observe: Observer

    def units(self, line: LineArrays) -> int:
        return len(line.components if self.by_component else line.stations)

    def row_width(self, line: LineArrays) -> int:
        return self.units(line) * len(self.names) + self.line_width(line)


def _real_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, True)


def _real_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, True)


def _coarse_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, False)


def _coarse_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, False)


def _real_detailed_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, True)
    add_to_components(line, known, row, True)


def _real_detailed_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, True)
    add_to_stations(line, known, row, True)


def _coarse_detailed_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, False)
    add_to_components(line, known, row, False)


def _coarse_detailed_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, False)
    add_to_stations(line, known, row, False)


def _by_role(
    components: Observer, stations: Observer, details: tuple[str, ...] = ()
) -> dict[str, Features]:
    width = features_v2.line_width
    return {
        "maintenance": Features(features_v2.COMPONENT_FEATURES + details, True, width, components),
        "reassignment": Features(features_v2.STATION_FEATURES + details, False, width, stations),
    }


_TEXTBOOK = Features(
    features_v1.STATION_FEATURES, False, features_v1.line_width, features_v1.observe
)
FEATURES = {
    TEXTBOOK_FEATURES: {"maintenance": _TEXTBOOK, "reassignment": _TEXTBOOK},
    PLANT_FEATURES: _by_role(_real_components, _real_stations),
    3: _by_role(_coarse_components, _coarse_stations),
    DETAILED_FEATURES: _by_role(
        _real_detailed_components, _real_detailed_stations, features_v4.DETAILS
    ),
    5: _by_role(_coarse_detailed_components, _coarse_detailed_stations, features_v4.DETAILS),
}


def version_for(has_advice: bool) -> int:
    """Return the version that new agents and the environments use on the real line."""
    return DETAILED_FEATURES if has_advice else PLANT_FEATURES


def on_real_line(version: int) -> int:
    """Return the version that has the same layout as this one, with nothing set to zero."""
    return next((real for real, coarse in ON_COARSE_LINE.items() if coarse == version), version)
