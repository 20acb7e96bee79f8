"""The calendar as the prices see it: a ring of phases."""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import busy_shares, time_share
from assembly_sim.sim.core.rules.price_tables import Phase

OPEN_PHASES = 24
"""A round's open time is cut into about so many, unless its segments are shorter."""
SLOTS_A_LIFE = 40


class Ring(NamedTuple):
    """Times are in the line's time unit."""

    phases: tuple[Phase, ...]
    lengths: Array
    is_open: Array
    groups: Array
    """Phases that are alike in their crews, their costs and their occasion share a group."""
    slot: float
    """The open time for which a price is taken to last."""
    period: float
    open_share: float


def ring_of(line: LineArrays) -> Ring:
    segments, quantum, components = line.segments[:], line.parameters.quantum, line.components
    lives = (components["life"] / busy_shares(line))[components["wears"]]
    shortest = lives.min() * time_share(line.segments, "open") if len(lives) else 0
    slot = max(line.parameters.review_interval, shortest / SLOTS_A_LIFE)
    if line.parameters.period == NEVER:
        lengths, own = np.array([NEVER]), np.zeros(1, int)
    else:
        longest = max(slot, segments["length"][segments["open"]].sum() / OPEN_PHASES)
        cuts = np.where(segments["open"], np.ceil(segments["length"] / longest), 1).astype(int)
        own = np.repeat(np.arange(len(segments)), cuts)
        lengths = (segments["length"] / cuts)[own]
    segments = segments[own]
    occasions = np.select(
        [segments["crews"] == 0, segments["window"], segments["open"]],
        ["", "in_window", "due"],
        "in_break",
    )
    starts = np.append(0, lengths[:-1].cumsum()) * quantum
    closed_for = np.where(segments["open"], 0, lengths) * (segments["crews"] > 0)
    traits = [segments[name] for name in ("open", "window", "crews", "cost_factor")]
    return Ring(
        tuple(map(Phase, starts.tolist(), occasions.tolist())),
        lengths * quantum,
        segments["open"],
        np.unique(np.transpose([*traits, closed_for]), axis=0, return_inverse=True)[1].ravel(),
        float(slot * quantum),
        0.0 if line.parameters.period == NEVER else float(line.parameters.period * quantum),
        time_share(line.segments, "open"),
    )
