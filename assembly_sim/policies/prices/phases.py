"""The calendar as the prices see it: a ring of phases."""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import busy_shares, time_share
from assembly_sim.sim.core.rules.price_tables import Phase

OPEN_PHASES = 24
"""About how many phases a round's open time is cut into, unless its segments are shorter."""
SLOTS_A_LIFE = 40
"""The slots in the shortest life, unless decisions are further apart than that."""


class Ring(NamedTuple):
    """A Ring holds the phases of one round of the calendar. Times are in the line's time unit."""

    phases: tuple[Phase, ...]
    lengths: Array
    is_open: Array
    groups: Array
    """The group of each phase. Phases alike in their crews, costs and occasion share one."""
    slot: float
    """The open time for which a price is taken to last."""
    period: float
    """The length of a round, or 0 without a calendar."""
    open_share: float


def phase_ring_of(line: LineArrays) -> Ring:
    """Cut one round of the calendar into phases, in each of which a job's worth is constant.

    A line without a calendar has one endless phase.
    """
    segments, components = line.segments[:], line.components
    quantum, period = line.parameters.quantum, line.parameters.period
    open_share = time_share(line.segments, "open")
    lives = (components["life"] / busy_shares(line))[components["wears"]]
    shortest_life = lives.min() * open_share if len(lives) else 0
    slot = max(line.parameters.review_interval, shortest_life / SLOTS_A_LIFE)
    if period == NEVER:
        segment_of_phase = np.zeros(1, int)
        lengths = np.array([NEVER])
    else:
        longest = max(slot, segments["length"][segments["open"]].sum() / OPEN_PHASES)
        cuts = np.where(segments["open"], np.ceil(segments["length"] / longest), 1).astype(int)
        segment_of_phase = np.repeat(np.arange(len(segments)), cuts)
        lengths = (segments["length"] / cuts)[segment_of_phase]
    segments = segments[segment_of_phase]
    occasions = np.select(
        [segments["crews"] == 0, segments["window"], segments["open"]],
        ["", "in_window", "due"],
        "in_break",
    )
    starts = np.append(0, lengths[:-1].cumsum()) * quantum
    # The length of a break or a closed window decides which jobs fit, so it parts the groups too.
    closed_for = np.where(segments["open"], 0, lengths) * (segments["crews"] > 0)
    traits = [segments[name] for name in ("open", "window", "crews", "cost_factor")]
    _, groups = np.unique(np.transpose([*traits, closed_for]), axis=0, return_inverse=True)
    return Ring(
        phases=tuple(map(Phase, starts.tolist(), occasions.tolist())),
        lengths=lengths * quantum,
        is_open=segments["open"],
        groups=groups.ravel(),
        slot=float(slot * quantum),
        period=0.0 if period == NEVER else float(period * quantum),
        open_share=open_share,
    )
