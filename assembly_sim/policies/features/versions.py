"""The versions of what the agents see. A stored policy names the one that it was trained on.

Each observer here fills a row for components or for stations. A `coarse` one writes zeros for the
flow of single parts, and a `detailed` one adds the machines' details that come with advice.
"""

from collections.abc import Callable
from typing import NamedTuple

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.sim.core.decisions import features_v1, features_v2, features_v4
from assembly_sim.sim.core.decisions.features_v2 import observe_components, observe_stations
from assembly_sim.sim.core.decisions.features_v4 import add_to_components, add_to_stations
from assembly_sim.sim.core.decisions.known import KnownState

TEXTBOOK_FEATURES, PLANT_FEATURES, DETAILED_FEATURES = 1, 2, 4
COARSE_PLANT_FEATURES, COARSE_DETAILED_FEATURES = 3, 5
ON_COARSE_LINE = {
    PLANT_FEATURES: COARSE_PLANT_FEATURES,
    DETAILED_FEATURES: COARSE_DETAILED_FEATURES,
}
"""For each version, the same with zeros for the flow of single parts."""
FLOW = (*(features_v2.STATION_FEATURES[place] for place in features_v2.FLOW), *features_v4.FLOW)
"""The names of the features that are zero on the coarse line."""
Observer = Callable[[LineArrays, KnownState, Array], None]


class Features(NamedTuple):
    """Features describe one version of a role's row: `names` for each unit, and then the line's.

    `observe(line, known, row)` fills the row.
    """

    names: tuple[str, ...]
    by_component: bool
    """Whether a unit is a component, and not a station."""
    line_width: Callable[[LineArrays], int]
    observe: Observer

    def units(self, line: LineArrays) -> int:
        """Return the number of components or stations that a row describes."""
        return len(line.components if self.by_component else line.stations)

    def row_width(self, line: LineArrays) -> int:
        return self.units(line) * len(self.names) + self.line_width(line)


def _observe_real_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, True)


def _observe_real_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, True)


def _observe_coarse_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, False)


def _observe_coarse_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, False)


def _observe_real_detailed_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, True)
    add_to_components(line, known, row, True)


def _observe_real_detailed_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, True)
    add_to_stations(line, known, row, True)


def _observe_coarse_detailed_components(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_components(line, known, row, False)
    add_to_components(line, known, row, False)


def _observe_coarse_detailed_stations(line: LineArrays, known: KnownState, row: Array) -> None:
    observe_stations(line, known, row, False)
    add_to_stations(line, known, row, False)


def _by_role(
    components: Observer, stations: Observer, details: tuple[str, ...] = ()
) -> dict[str, Features]:
    """Return each role's features, given the observers and the names of any added details."""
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
    PLANT_FEATURES: _by_role(_observe_real_components, _observe_real_stations),
    COARSE_PLANT_FEATURES: _by_role(_observe_coarse_components, _observe_coarse_stations),
    DETAILED_FEATURES: _by_role(
        _observe_real_detailed_components, _observe_real_detailed_stations, features_v4.DETAILS
    ),
    COARSE_DETAILED_FEATURES: _by_role(
        _observe_coarse_detailed_components, _observe_coarse_detailed_stations, features_v4.DETAILS
    ),
}


def version_for(has_advice: bool) -> int:
    """Return the version that new agents and the environments use on the real line."""
    return DETAILED_FEATURES if has_advice else PLANT_FEATURES


def on_real_line(version: int) -> int:
    """Return the version that has the same layout as this one, with nothing set to zero."""
    return next((real for real, coarse in ON_COARSE_LINE.items() if coarse == version), version)
