"""Generated lines, and random legal play on them."""

import random
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import pytest

from assembly_sim.balancing import balancer, plans
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.balancing.sharing import candidates_of
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.model.station_spec import COMPONENT_KEYS
from assembly_sim.model.variants import HOME
from assembly_sim.policies.features.versions import DETAILED_FEATURES
from assembly_sim.policies.features.views import JobView, MoveView, PlanView
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core import annealing
from assembly_sim.sim.core.dynamics.snapshots import by_name
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.errors import InputError
from assembly_sim.training.sizing import features_for


def keys(count, seed=0):
    return keys_for(seed, Use.TEST, range(count))


def generated_line(seed):
    """From seed 1000 on, with a plant's keys; and from 2000 on, with those of assembly too."""
    if seed >= 2000:
        return tree_line(seed)
    return plant_line(seed) if seed >= 1000 else parse_line(_textbook_line(seed))


def _textbook_line(seed):
    """Seeds cycle through: one station, no buffers, forced ties, many tasks, and anything."""
    rng = random.Random(seed)
    kind = seed % 5
    count = 1 if kind == 0 else rng.randint(2, 6)
    ties = kind == 2
    models = ["a", "b", "c"][: 1 if ties else rng.randint(1, 3)]
    names = [f"S{s + 1}" for s in range(count)]
    tasks = _tasks(rng, 70 if kind == 3 else 2 * count, models, names, ties)
    cycle = 2 if ties else len(tasks) / count
    stations = [_station(rng, name, cycle, ties) for name in names]
    for station in stations:
        station["buffer"] = 0 if kind == 1 else rng.choice([0, 1, 3])
    line = {
        "models": {model: rng.randint(1, 3) for model in models},
        "part_value": {model: rng.randint(1, 9) for model in models},
        "stations": stations,
        "tasks": tasks,
        "crews": rng.randint(1, 3),
        "review_interval": rng.choice([1, 3]) * cycle,
        "interrupted_part": rng.choice(["resume", "scrap"]),
        "reassignment": {
            "cost": 0.1,
            "away_factor": 1 if ties else 1.2,
            "time": rng.choice([0, 0, 1 if ties else 0.1]),
        },
    }
    if len(models) > 1:
        line["campaigns"] = {"mean_length": 20 * cycle, "mixes": [{m: 1} for m in models]}
    return line


def plant_line(seed):
    """A generated line with a plant's keys. Its week is some hundreds of cycles."""
    rng, ties = random.Random(-seed), seed % 5 == 2
    line = _textbook_line(seed) | {"time_unit": "h"}
    cycle, plain = line["review_interval"], line["stations"]
    line["stations"] = [_plant_station(rng, one, cycle, ties) for one in plain]
    lead_time = _time(rng, 2 * cycle, ties)
    line["spares"] = {
        n: {"stock": rng.randint(0, 2), "lead_time": lead_time, "holding": 0.1} for n in "xy"
    }
    line["reassignment"]["hold"] = rng.choice([0, 5 * cycle])
    every = rng.choice([None, cycle, {"dist": "exponential", "mean": cycle}])
    line["release"] = {
        "every": every,
        "backlog": rng.randint(0, 3),
        "pallets": rng.choice([None, 1, 4]),
    }
    line["measured"] = {"good_per_hour": 1}
    habit = rng.choice(
        [{"every": 9 * cycle}, {"after": 3 * cycle}, {"after": "3 parts"}, {"level": 1}]
    )
    line["practice"] = [{"service": "all", **habit}, {"inspect": "all", **habit}]
    if seed % 4 == 1:
        _add_patterns_of_failure(line, random.Random(seed), cycle)
    if seed % 3:
        line["crews"] -= rng.random() < 0.3
        line["calendar"] = {
            "shifts": rng.choice([["Mon-Fri 06:00-22:00"], ["Sun-Thu 22:00-6:00", "6:00-14:00"]]),
            "breaks": rng.choice([[], ["10:00-11:00", "02:00-02:30"]]),
            "windows": [
                {"when": "Sat-Sun", "every": "2 weeks", "crews": 2, "cost_factor": 1.5},
                {"when": rng.choice(["Mon-Sun 20:00-03:00", "Wed 07:00-19:00"])},
            ],
        }
        line["practice"].append({"service": "all", "every": "1 week", "in": "window"})
    try:
        return parse_line(line)
    except InputError:  # nothing wears, or a job fits in no window
        return parse_line(line | {"practice": []})


def _add_patterns_of_failure(line, rng, cycle):
    line["practice"][0]["required"] = True
    for station in line["stations"]:
        for component in station.get("components") or [station]:
            if "wear" not in component:
                continue
            component["wear"] = component["wear"] | {"random": rng.choice([None, 9 * cycle])}
            component["corrective"] = component["corrective"] | {"restores": rng.choice([0, 0.5])}
            for job in component.keys() & {"preventive", "corrective", "overhaul", "inspection"}:
                component[job] = component[job] | {"infant": {"chance": 0.3, "life": cycle}}


def tree_line(seed):
    """A generated line, with a plant's keys if the seed is odd, whose stations form a tree."""
    rng, ties = random.Random(seed + 0.5), seed % 5 == 2
    plain = plant_line(seed) if seed % 2 else parse_line(_textbook_line(seed))
    line = plain.model_dump(mode="json", exclude_none=True) | {"batch": rng.choice([1, 3])}
    stations, cycle, models = line["stations"], line["review_interval"], list(line["models"])
    for feeder in range(rng.randint(1, 3) if len(stations) > 1 else 0):
        join = rng.randrange(1, len(stations))
        names = [f"F{feeder}{letter}" for letter in "abc"[: rng.randint(1, 3)]]
        for one, other in pairwise(stations):
            one.setdefault("feeds", other["name"])
        added = [
            _station(rng, name, cycle, ties) | {"feeds": after, "buffer": rng.choice([0, 2])}
            for name, after in pairwise([*names, stations[join]["name"]])
        ]
        line["tasks"] += [
            {"name": name, "time": 1 if ties else 0.7, "station": name, "after": names[:number]}
            for number, name in enumerate(names)
        ]
        place = rng.randint(1, join)
        stations[place:place] = added
    for station in stations:
        times = {a: {b: rng.choice([0, 2 * cycle]) for b in models} for a in models}
        rework = {"time": _time(rng, cycle, ties), "cost": 0.5, "success": rng.choice([0, 0.6, 1])}
        gap = {"dist": "constant", "mean": 4} if ties else 6 * cycle
        stop = {"mtbf": gap, "mttr": _time(rng, cycle / 2, ties), "clock": "open"}
        station["stops"] = station.get("stops", []) + [stop] * rng.choice([0, 0, 1, 2])
        station |= {"setup": rng.choice([0, cycle, times]), "yield": rng.choice([1, 0.8])}
        station["rework"] = rng.choice([None, None, rework])
    return parse_line(line)


def _plant_station(rng, plain, cycle, ties):
    fitted = [plain, *(_station(rng, "", cycle, ties) for _ in range(rng.randint(0, 2)))]
    station = {key: value for key, value in plain.items() if key not in COMPONENT_KEYS}
    station["components"] = [
        {key: one[key] for key in COMPONENT_KEYS if key in one} | {"name": f"c{number}"}
        for number, one in enumerate(fitted)
    ]
    for one in station["components"]:
        _hide(rng, one, cycle, ties)
    stop = {"mtbf": 2 if ties else 3 * cycle, "mttr": _time(rng, cycle / 2, ties)}
    if ties:
        stop["mtbf"] = {"dist": "constant", "mean": 3}
    return station | {
        "machines": rng.randint(1, 3),
        "access": {"time": _time(rng, cycle / 2, ties), "cost": 1},
        "stops": [stop] * rng.randint(0, 2),
        "yield": rng.choice([1, 0.9]),
    }


def _hide(rng, component, cycle, ties):
    component["spare"] = rng.choice([None, "x", "y"])
    if "life" in (wear := component.get("wear", {})) and rng.random() < 0.7:
        wear.pop("tick", None)
        wear["life"] = [rng.choice([1, 3]) * cycle for _ in range(wear["levels"])]
        wear["sensor"] = rng.choice(["none", {"noise": rng.choice([0, 0.7]), "every": cycle}])
        job = {"time": _time(rng, cycle / 2, ties), "cost": 1, "noise": rng.choice([0, 0.3])}
        component["inspection"] = job | {"stops": rng.random() < 0.5}


@contextmanager
def rough_plans():
    """Search only briefly for plans, which are then valid but not good, and keep none on disk."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (balancer, plans):
            patch.setattr(module, "cached", lambda kind, key, compute: compute())
        patch.setattr(balancer, "SEARCH_STEPS", 0)
        patch.setattr(balancer, "SOLVER_CHOICES", 0)
        patch.setattr(annealing, "ROUNDS", 1)
        patch.setattr(annealing, "STEPS_PER_TASK", 100)
        yield


def generated_arrays(seed):
    with rough_plans():
        return planned_arrays(generated_line(seed))


def _tasks(rng, count, models, stations, ties):
    tasks = []
    for t in range(count):
        home = t * len(stations) // count
        had_by = [model for model in models if t == 0 or rng.random() < 0.8] or models
        task = {
            "name": f"t{t}",
            "time": {model: 1 if ties else rng.randint(2, 18) / 10 for model in had_by},
            "after": [f"t{other}" for other in rng.sample(range(t), min(t, rng.randint(0, 2)))],
            "station": stations[home],
        }
        if rng.random() < min(0.3, 3 / count):
            ends = rng.randint(0, home), rng.randint(home, len(stations) - 1)
            task["eligible"] = [stations[end] for end in ends]
        tasks.append(task)
    return tasks


def _time(rng, mean, ties):
    if ties:
        return rng.choice([0, mean, {"dist": "integers", "low": 1, "high": 4}])
    return rng.choice(
        [
            mean,
            {"dist": "exponential", "mean": mean},
            {"dist": rng.choice(["lognormal", "gamma", "weibull"]), "mean": mean, "cv": 1.2},
            {"dist": "uniform", "low": 0, "high": 2 * mean},
            {"dist": "triangular", "low": 0, "mode": mean, "high": 2 * mean},
            {"dist": "geometric", "mean": 1 + mean},
        ]
    )


def _station(rng, name, cycle, ties):
    if rng.random() < 0.1:
        return {"name": name}
    wear = {"clock": rng.choice(["operating", "calendar"]), "levels": rng.randint(1, 4)}
    if ties:
        wear |= {"life": 12, "tick": 1}
    else:
        weibull = {"model": "weibull", "shape": 2, "scale": 6 * cycle}
        wear |= rng.choice([weibull, {"life": 6 * cycle}, {"life": 6 * cycle, "tick": 0.5}])
        wear |= {"slowdown": 0.5, "scrap": 0.3, "shock": rng.choice([0, 0.2 / cycle])}
    station = {
        "name": name,
        "wear": wear,
        "corrective": {"time": _time(rng, 2 * cycle, ties), "cost": 7},
        "preventive": {"time": _time(rng, cycle, ties), "cost": 2},
    }
    if rng.random() < 0.5:
        station["preventive"] |= {"restores": 0.5, "aging": 1 if ties else 1.3}
        station["overhaul"] = {"time": _time(rng, cycle, ties), "cost": 3}
    if not ties and rng.random() < 0.5:
        station["task_time"] = {"dist": "gamma", "cv": 0.5}
    return station


def random_actions(sight, rng, idleness=0.6):
    """A legal action for each replication: choice 0 more often than the others."""
    scores = rng.random(sight.legal.shape)
    scores[:, 0] += rng.random(len(scores)) < idleness
    return sight.actions(np.where(sight.legal, scores, -1).argmax(axis=1))


def random_cards(line, seed=0):
    """A rule that shares a random task across every buffer that allows one."""
    rng = np.random.default_rng(seed)
    tasks = np.full((len(line.models), len(line.stations)), None)
    candidates = candidates_of(line, HOME)
    for number in rng.permutation(len(candidates)):
        tasks[candidates[number].model, candidates[number].station] = candidates[number].task
    below, gaps = (tuple(rng.integers(n, n + 2, len(line.stations)).tolist()) for n in (1, 0))
    return Rule(shared_tasks=tuple(tasks.ravel()), pass_below=below, card_gaps=gaps)


def play(engine, decisions, seed=0):
    """Make random legal decisions, with plans, moves and cards. Yields what the roles saw."""
    rng = np.random.default_rng(seed)
    RulePolicy(engine.line, random_cards(engine.line, seed)).post_cards(engine)
    jobs, whole_plans, moves = (
        view(engine.line, features_for(engine.line, DETAILED_FEATURES))
        for view in (JobView, PlanView, MoveView)
    )
    for _ in range(decisions):
        first = jobs.look(engine)
        engine.maintain(random_actions(first, rng))
        second = (moves if rng.random() < 0.4 else whole_plans).look(engine)
        engine.advance(random_actions(second, rng))
        yield first, second


def visible_state(engine):
    """The whole state by name, with each part in place of the number of its record."""
    batch = engine.snapshot()
    hidden = ("part", "head", "tail", "unused_part", "parts_used", "first_touched", "last_touched")

    def parts(i, p, count):
        for _ in range(count):
            yield batch.parts[i, p].tolist()[:-1], batch.done[i, p].tolist()
            p = batch.parts[i, p]["behind"]

    places = [
        [list(parts(i, one["part"], int(one["part"] >= 0))) for one in batch.machines[i]]
        + [list(parts(i, one["head"], one["parts"])) for one in batch.buffers[i]]
        for i in range(engine.count)
    ]
    return places, {
        name: array
        for name, array in by_name(batch).items()
        if name.rpartition(".")[2] not in hidden and not name.startswith(("parts", "done", "draft"))
    } | {"beliefs": batch.beliefs[:, :-1].round(9)}


def assert_same_state(one, other):
    (places, arrays), (other_places, other_arrays) = visible_state(one), visible_state(other)
    assert places == other_places
    for name, array in arrays.items():
        assert np.array_equal(array, other_arrays[name]), name
