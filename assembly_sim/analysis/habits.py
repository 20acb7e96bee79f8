"""What a policy does, counted over its decisions: when it services, and which plan it uses."""

from typing import Any, NamedTuple

import numpy as np

from assembly_sim.dynamics.state import OVERHAUL, REPAIR, SERVICE, WAITING
from assembly_sim.engines.engine import Engine
from assembly_sim.engines.fast import FastEngine
from assembly_sim.engines.rollout import Policy
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.line.variants import BALANCE, HOME, NORMAL, VARIANTS

SITUATIONS = {"up": range(WAITING), "planned": (SERVICE, OVERHAUL), "failed": (WAITING, REPAIR)}
MOST_ROWS, MOST_COLUMNS = 20, 8
"""Of a station's map. More levels or places than these are grouped."""


class Diary(NamedTuple):
    """A row for each decision. Fields up to `load` have a column for each station."""

    level: Table
    queue: Table
    services: Table
    found: Table
    """The activity before maintenance's choice."""
    left: Table
    """The activity after it."""
    variant: Table
    load: Table
    """The home time of the tasks that the chosen plan gives it, summed over the models."""
    crew_free: Table
    mix: Table
    base: Table
    lasted: Table
    """Until the next decision. Variants, and which stations are down, stay as they are so long."""

    def started(self, *jobs: int) -> Table:
        return np.isin(self.left, jobs) & (self.found != self.left)

    def time_in(self, situation: str) -> Table:
        return np.isin(self.left, SITUATIONS[situation]) * self.lasted[:, None]


class Watcher(Policy):
    """Plays a policy on the fast engine, and keeps a diary."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.pages: list[Diary] = []

    def jobs(self, engine: Engine) -> Table:
        return self.policy.jobs(engine)

    def plans(self, engine: Engine) -> Table:
        return self.policy.plans(engine)

    def run(self, engine: Engine) -> None:
        assert isinstance(engine, FastEngine)
        stations, floors = engine.batch.stations, engine.floors
        while (asked := engine.asking()).any():
            seen = [stations[key][asked] for key in ("level", "queue", "services", "activity")]
            free, mix, now = (floors[key][asked] for key in ("free_crews", "mix", "now"))
            engine.maintain(self.jobs(engine))
            seen.append(stations["activity"][asked])
            engine.advance(self.plans(engine))
            seen += [stations["variant"][asked], engine.batch.ideal_loads[asked].sum(axis=1)]
            seen += [free > 0, mix, floors["base"][asked], floors["now"][asked] - now]
            self.pages.append(Diary(*seen))

    def diary(self) -> Diary:
        return Diary(*map(np.concatenate, zip(*self.pages, strict=True)))


def service_habits(line: LineArrays, diary: Diary) -> list[dict[str, Any]]:
    """For each station that can be serviced: how often it was, by its level and each buffer."""
    chances = (diary.found < WAITING) & diary.crew_free[:, None]
    planned, habits = diary.started(SERVICE, OVERHAUL), []
    for s, figures in enumerate(line.stations):
        if not (figures["service"]["offered"] or figures["overhaul"]["offered"]):
            continue
        rows = _groups(figures["levels"], MOST_ROWS)
        levels, taken = diary.level[chances[:, s], s], planned[chances[:, s], s]
        maps = {}
        for side, b in (("before", s - 1), ("after", s)):
            if 0 <= b < len(line.stations) - 1:
                columns = _groups(line.stations["buffer"][b] + 1, MOST_COLUMNS)
                maps[side] = _map(levels, diary.queue[chances[:, s], b], taken, rows, columns)
        maps = maps or {"alone": _map(levels, 0 * levels, taken, rows, _groups(1, 1))}
        habits.append({"station": s, "levels": rows, "maps": maps})
    return habits


def plan_habits(line: LineArrays, diary: Diary) -> dict[str, Any]:
    """The share of each station's time under each treatment, and of each mix's on the balance."""
    names, treatments = _treatments(line, diary)
    shares = {}
    for situation in SITUATIONS:
        time = diary.time_in(situation)
        spent = {name: (time * (treatments == n)).sum(axis=0) for n, name in names.items()}
        whole = np.maximum(time.sum(axis=0), 1)
        shares[situation] = {name: (part / whole).round(4) for name, part in spent.items()}
    balanced = [
        {"mix": line.mixes[mix], "share": np.average(diary.base == BALANCE, weights=time)}
        for mix in range(len(line.mixes) if line.figures.has_balance else 0)
        if (time := diary.lasted * (diary.mix == mix)).any()
    ]
    return {"shares": shares, "balanced": balanced, "variants": _variants(line)}


def _treatments(line: LineArrays, diary: Diary) -> tuple[dict[int, str], Table]:
    """Variants; or, for a policy that makes single moves, how the load compares with home."""
    if diary.variant.any() or diary.base.any():
        names = {NORMAL: "no change"} | {n: variant.name for n, variant in VARIANTS.items()}
        return names, diary.variant
    tasks = line.tasks.ravel()
    home = np.bincount(tasks["home"], tasks["time"], len(line.stations))
    kinds = {
        "no change": diary.load == home,
        "emptied": diary.load == 0,
        "less work": diary.load < home,
        "more work": diary.load > home,
    }
    return dict(enumerate(kinds)), np.argmax(list(kinds.values()), axis=0)


def _variants(line: LineArrays) -> list[dict[str, Any]]:
    """What each variant on offer does, and its mean number of moves from the home plan."""
    plans, offered = line.plans[HOME], line.offered[HOME]
    return [
        {
            "name": variant.name,
            "empties": variant.empties,
            "moves": (plans[n] != plans[NORMAL]).sum(axis=(1, 2))[offered[n]].mean(),
        }
        for n, variant in VARIANTS.items()
        if offered[n].any()
    ]


def _groups(count: int, most: int) -> Table:
    """Edges that split 0 to `count` - 1 into at most `most` runs."""
    return np.append(np.arange(0, count, -(-count // most)), count)


def _map(levels: Table, queues: Table, taken: Table, rows: Table, columns: Table) -> dict[str, Any]:
    chances, jobs = (
        np.histogram2d(levels[which], queues[which], (rows, columns))[0].astype(int)
        for which in (slice(None), taken)
    )
    return {"parts": columns, "chances": chances, "jobs": jobs}
