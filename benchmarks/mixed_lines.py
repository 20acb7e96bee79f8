"""Lines of 3 to 30 stations that mix the mechanisms, one for each number. All is illustrative."""

import random
from typing import Any

from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.model.spec import Line

Keys = dict[str, Any]
TIMES = {"time", "life", "scale", "mean", "every", "after", "mtbf", "mttr", "lead_time", "hold"}
TIMES |= {"setup", "random"}
RATES = {"shock", "holding"}
CALENDARS: tuple[Keys, ...] = (
    {"shifts": ["Mon-Fri 06:00-22:00"], "windows": [{"when": "Sat 06:00-12:00", "crews": 2}]},
    {"shifts": ["Mon-Sat 06:00-22:00"], "breaks": ["10:00-10:30", "18:00-18:30"]},
    {"shifts": ["Mon-Fri"], "windows": [{"when": "Sat", "every": "2 weeks", "cost_factor": 1.5}]},
)


def mixed_line(number: int) -> Line:
    """Each mechanism is used on about half of the lines.

    Below 100 a cycle takes about a minute, and every line has a practice. From 100 on the cycle,
    the levels and the gap between orders vary too, and only even numbers have a practice. From 200
    to 299 the lines have feeders, rework, set-ups and stops on the open clock.

    From 300 on every line has a practice, and most lines are short. Even numbers have lumpy tasks.
    Odd numbers fail in other ways than by wear, and a third of them have feeders.
    """
    chance, varied = random.Random(number), random.Random(-number)
    count, life = _station_count(number), 10 ** chance.uniform(2.7, 4.5)
    uses = {key: chance.random() < 0.5 for key in ("machines", "components", "stops", "spares")}
    uses |= {key: chance.random() < 0.5 for key in ("hidden", "tasks", "calendar", "orders")}
    if is_lumpy(number):
        uses |= {"tasks": False, "orders": False}  # orders would leave no use for more output
    stations = [_station(chance, f"S{s + 1}", life, uses) for s in range(count)]
    line: Keys = {"stations": stations, "crews": 1 + count // 6, "part_value": 2 * count}
    if uses["tasks"]:
        line["tasks"] = _tasks(chance, stations)
        line["reassignment"] = {"cost": 1, "away_factor": 1.15, "hold": chance.choice([0, 30])}
    if uses["spares"]:
        line["spares"] = {"kit": {"stock": 1 + count // 8, "lead_time": life / 8, "holding": 0.01}}
    if uses["calendar"]:
        line["calendar"] = chance.choice(CALENDARS)
    if uses["orders"]:
        gap = 1.15 if number < 100 else varied.uniform(1.02, 1.4)
        line["release"] = {"every": gap, "backlog": 200, "pallets": 6 * count}
    if is_lumpy(number):
        line["tasks"] = _lumpy_tasks(varied, stations)
        line["reassignment"] = {"cost": 0.02 * count, "away_factor": varied.uniform(1.05, 1.15)}
    if has_failure_patterns(number):
        _add_failure_patterns(varied, stations, life)
    if not 100 <= number < 300 or number % 2 == 0:
        line["practice"] = [{"service": "all", "after": life / 2}]
    if 200 <= number < 300 or (has_failure_patterns(number) and number % 3 == 0):
        _assemble(varied, line)
    if number >= 100:
        line = _varied(line, 10 ** varied.uniform(-0.7, 0.7), varied)
    return parse_line(line, f"mixed{number}")


def is_lumpy(number: int) -> bool:
    return number >= 300 and number % 2 == 0


def has_failure_patterns(number: int) -> bool:
    return number >= 300 and number % 2 == 1


def _station_count(number: int) -> int:
    """The count grows through each twenty lines: from 3 to 30, and from line 300 on to 12."""
    place = number % 20 / 19
    return round(3 * 10**place if number < 300 else 3 * 4 ** (place**1.5))


def _varied(value: Any, cycle: float, chance: random.Random, key: str = "") -> Any:
    """With every time but the calendar's multiplied by `cycle`, and levels drawn from 3 to 12."""
    if isinstance(value, list):
        return [_varied(item, cycle, chance) for item in value]
    if isinstance(value, dict) and key != "calendar":
        return {name: _varied(item, cycle, chance, name) for name, item in value.items()}
    if key == "levels":
        return chance.randint(3, 12)
    return value * cycle if key in TIMES else value / cycle if key in RATES else value


def _assemble(chance: random.Random, line: Keys) -> None:
    """Turns stretches of the line into feeders. Tasks keep to their branch."""
    stations, branch, s = line["stations"], {}, 1
    while s < len(stations) - 1:
        join = min(s + chance.randint(1, 3), len(stations) - 1)
        stations[s - 1]["feeds"] = stations[join]["name"]
        branch |= {one["name"]: s for one in stations[s:join]}
        s = join + chance.randint(1, 5)
    for task in line.get("tasks", ()):
        near = stations[task["eligible"][0] - 1 : task["eligible"][1]]
        own = [
            one["name"] for one in near if branch.get(one["name"]) == branch.get(task["station"])
        ]
        task |= {"eligible": [own[0], own[-1]], "after": []}
    line |= {"models": {"a": 2, "b": 1}, "batch": chance.choice([60, 200])}
    for station in stations:
        station["setup"] = chance.choice([0, 0, 15])
        if chance.random() < 0.15:
            station["stops"] = [{"availability": 0.92, "mttr": 2, "clock": "open"}]
    stations[chance.randrange(len(stations))]["yield"] = 0.96
    stations[-1]["rework"] = {"time": 3, "cost": 1, "success": 0.8}


def _station(chance: random.Random, name: str, life: float, uses: dict[str, bool]) -> Keys:
    machines = chance.choice([1, 1, 2]) if uses["machines"] else 1
    station: Keys = {"name": name, "machines": machines, "buffer": chance.randint(1, 8)}
    station["time"] = round(machines * chance.uniform(0.75, 1), 2)
    station["task_time"] = {"dist": "lognormal", "cv": chance.choice([0.05, 0.2])}
    if uses["stops"] and chance.random() < 0.5:
        station |= {"stops": [{"mtbf": 90, "mttr": 2}], "yield": 0.995}
    if uses["components"] and chance.random() < 0.4:
        parts = [_component(chance, life, uses) | {"name": name} for name in ("tool", "drive")]
        return station | {"components": parts, "access": {"time": life**0.5 / 8}}
    return station | _component(chance, life, uses)


def _component(chance: random.Random, life: float, uses: dict[str, bool]) -> Keys:
    own, time = life * chance.uniform(0.6, 1.8), life**0.5 * chance.uniform(0.2, 0.6)
    repair = {"dist": "lognormal", "mean": time * chance.uniform(2, 5), "cv": 0.4}
    keys: Keys = {
        "wear": {"levels": 6, "life": own, "slowdown": chance.choice([0, 0.2]), "shock": 0.3 / own},
        "preventive": {"time": time, "cost": 5 * time},
        "corrective": {"time": repair, "cost": 5 * time * chance.uniform(2, 10)},
        "spare": "kit" if uses["spares"] and chance.random() < 0.3 else None,
    }
    if (kind := chance.random()) < 0.25:
        keys["wear"] = {"model": "weibull", "shape": chance.uniform(1.8, 4), "scale": own}
    elif kind < 0.6 and uses["hidden"]:
        keys["wear"]["sensor"] = chance.choice(["none", {"noise": 1, "every": own / 20}])
        keys["inspection"] = {"time": time / 5, "cost": time / 2, "noise": 0.3}
    return keys


def _tasks(chance: random.Random, stations: list[Keys]) -> list[Keys]:
    """Takes each station's time and splits it into three tasks, which its neighbours can do."""
    tasks: list[Keys] = []
    for s, station in enumerate(stations):
        time, near = station.pop("time"), [max(1, s), min(len(stations), s + 2)]
        for share in (0.5, 0.3, 0.2):
            after = [chance.choice(tasks[-3:])["name"]] if tasks else []
            task = {"name": f"t{len(tasks)}", "time": round(share * time, 3), "after": after}
            tasks.append(task | {"station": station["name"], "eligible": near})
    return tasks


def _lumpy_tasks(chance: random.Random, stations: list[Keys]) -> list[Keys]:
    """Replaces the stations' times with about two tasks a station, which the product balances."""
    work = sum(station.pop("time") for station in stations)
    count = round(len(stations) * chance.uniform(1.7, 2.7))
    sizes = [chance.uniform(1, 3) for _ in range(count)]
    tasks: list[Keys] = []
    for size in sizes:
        after = [chance.choice(tasks[-2:])["name"]] if tasks else []
        time = round(work * size / sum(sizes), 3)
        tasks.append({"name": f"t{len(tasks)}", "time": time, "after": after})
    return tasks


def _add_failure_patterns(chance: random.Random, stations: list[Keys], life: float) -> None:
    """Gives each component random failures, planted faults or a repair that does not renew."""
    for station in stations:
        for component in station.get("components", [station]):
            pattern = chance.choice(["random", "infant", "restores"])
            if pattern == "random":
                component["wear"]["random"] = life * chance.uniform(1, 4)
            elif pattern == "infant":
                job = component[chance.choice(["preventive", "corrective"])]
                job["infant"] = {"chance": chance.uniform(0.05, 0.3), "life": life / 20}
            else:
                component["corrective"]["restores"] = chance.choice([0, 0.5])
