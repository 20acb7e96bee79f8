"""The list against theory, and its properties on random lines and states."""

import random
from collections import Counter
from datetime import datetime
from functools import cache

import numpy as np
import pytest

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.activities import REPAIR, WAITING
from assembly_sim.model.hours import DAY
from assembly_sim.model.real_calendar import on_real_calendar
from assembly_sim.model.records import set_fields
from assembly_sim.model.segments import segment_at, segments_of
from assembly_sim.model.variants import COVER
from assembly_sim.operations.work_orders.policy import ListPolicy
from assembly_sim.operations.work_orders.problem import InitialState, Pin
from assembly_sim.operations.work_orders.scheduler import solve_list
from assembly_sim.operations.work_orders.simulation import risks_of
from assembly_sim.operations.work_orders.task_cards import assignment, cards
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import known_when_new
from assembly_sim.sim.engines.simpy_engine import SimPyEngine

SEEDS, DAYS = range(6), 10


def initial_at(line, hours, ages=(), levels=()):
    """For a line in hours."""
    known, quantum = known_when_new(line, 1), line.parameters.quantum
    now = known.floor["now"] = known.reached[:] = round(hours / quantum)
    known.floor["segment"], known.floor["segment_left"] = segment_at(
        SimPyEngine(line, 1).plain_line, now
    )
    known.floor["free_crews"] = line.segments["crews"][known.floor["segment"]]
    for name in ("run_time", "effective_age"):
        known.components[name][0, : len(ages)] = np.rint(np.divide(ages, quantum))
    for name in ("level", "expected"):
        known.components[name][0, : len(levels)] = levels
    return InitialState(line, known)


def one_machine(rule, by_prices, count=1, **keys):
    wear = {"model": "weibull", "shape": 2.5, "scale": 200, "clock": "calendar"}
    station = {"time": 1, "wear": wear, "preventive": {"time": 0, "cost": 100}}
    station |= {"corrective": {"time": 0, "cost": 500}} | keys.pop("station", {})
    spec = parse_line({"stations": [station] * count, "time_unit": "h", "part_value": 0, **keys})
    return ListPolicy(spec, home_arrays(spec), rule, by_prices)


def test_with_one_price_the_dates_are_those_of_age_replacement():
    """Barlow and Proschan's best age is 0.493 scales, at a cost of 1.731 an hour."""
    policy = one_machine(Rule(), True)
    initial = initial_at(policy.line, 0, [40])
    listed = risks_of(policy, solve_list(policy, initial, 8), 2000, 0)
    first, second = listed.jobs
    assert 40 + first.start / 60 == pytest.approx(98.6, abs=3)
    assert (second.start - first.end) / 60 == pytest.approx(98.6, abs=3)
    assert first.failure_chance == pytest.approx(-np.expm1(0.2**2.5 - 0.493**2.5), abs=0.01)
    assert first.failure_chance == pytest.approx(listed.failing_first[0], abs=0.03)
    hours = 40 + np.arange(first.start, 5 * DAY) / 60  # until the start of the sixth day
    excess = (400 * 2.5 * hours**1.5 / 200**2.5 - 1.731) * np.exp(0.2**2.5 - (hours / 200) ** 2.5)
    assert first.other_days[5] == pytest.approx(excess.sum() / 60, rel=0.1)


def test_under_a_rule_of_ages_the_dates_are_the_rules():
    policy = one_machine(Rule(ages=(70,)), False)
    first, second = solve_list(policy, initial_at(policy.line, 0, [40]), 5).jobs
    assert (first.start, second.start) == pytest.approx((30 * 60, 100 * 60), abs=2)
    assert first.deferral_cost < 0


def test_a_window_with_room_for_one_long_job_or_two_short_ones_gets_the_two():
    """The long job is the most urgent, and saves least for each hour of the window."""
    calendar = {"shifts": ["Mon-Fri 06:00-22:00"], "windows": [{"when": "Sat 06:00-08:00"}]}
    calendar["windows"][0]["cost_factor"] = 0.2
    wear = {"model": "weibull", "shape": 4, "scale": 900, "clock": "calendar"}
    stations = [
        {"time": 1, "wear": wear, "preventive": {"time": time, "cost": cost}}
        | {"corrective": {"time": 1, "cost": 15 * cost}}
        for time, cost in ((2, 130), (1, 100), (1, 100))
    ]
    policy = one_machine(Rule(), True, calendar=calendar, stations=stations)
    entries = solve_list(policy, initial_at(policy.line, 96, [330] * 3), 2).jobs
    assert sorted(job.c for job in entries if (job.start or 0) >= 30 * 60) == [1, 2]


def test_the_list_goes_on_after_a_shutdown_that_no_component_outlasts():
    calendar = {"start": "2027-01-04", "closed": ["2027-01-05 to 2027-02-14"]}
    policy = one_machine(Rule(), True, calendar=calendar)
    line = on_real_calendar(policy.line, policy.spec, datetime(2027, 1, 4), 0)
    entries = solve_list(policy, initial_at(line, 0, [0]), 48).jobs
    assert [job.start // DAY for job in entries] == [42, 46]


@cache
def random_policy(seed):
    chance, stations = random.Random(seed), []

    def component(name):
        life, time, cost = (
            chance.uniform(150, 600),
            chance.uniform(0.3, 1.5),
            chance.randint(50, 300),
        )
        wear = {"model": "weibull", "shape": chance.uniform(2, 5), "scale": life}
        wear = wear if name == "a" or chance.random() < 0.5 else {"levels": 5, "life": life}
        return {
            "name": name,
            "wear": wear | {"clock": chance.choice(["calendar", "operating"])},
            "preventive": {"time": time, "cost": cost},
            "corrective": {"time": 4 * time, "cost": 8 * cost},
        } | ({"spare": "kit"} if chance.random() < 0.3 else {})

    for _ in range(3):
        machines = chance.choice([1, 1, 2])
        parts = [component(name) for name in "ab"[: chance.randint(1, 2)]]
        station = {"time": machines * chance.uniform(0.6, 1), "machines": machines, "buffer": 2}
        stations.append(station | {"access": {"time": 0.25, "cost": 20}, "components": parts})
    shifts = chance.choice(["Mon-Fri 06:00-22:00", "Mon-Sat 08:00-16:00", "Mon-Fri 22:00-06:00"])
    calendar = {"shifts": [shifts], "windows": ["Sun 06:00-09:00"] * chance.randint(0, 1)}
    line = {"time_unit": "h", "part_value": 60, "crews": chance.randint(1, 2), "calendar": calendar}
    line["spares"] = {"kit": {"stock": 2, "lead_time": chance.randint(20, 90)}}
    spec = parse_line(line | {"stations": stations})
    arrays = home_arrays(spec)
    levels = tuple(None if job.wear.shape else 3 for s in spec.stations for job in s.fitted)
    return ListPolicy(spec, arrays, Rule(due=levels), True)


def random_state(seed, older=None, by=1.0, fails=False):
    line, chance = random_policy(seed).line, np.random.default_rng(seed)
    figures = line.components
    ages = figures["life"] * line.parameters.quantum * chance.uniform(0, 0.8, len(figures))
    levels = np.where(figures["weibull"], 0, chance.integers(0, 5, len(figures)))
    if older is not None:
        ages[older] = by * figures["life"][older] * line.parameters.quantum
    initial = initial_at(line, int(chance.integers(0, 168)), ages, levels)
    for m in chance.choice(len(line.machines), 2 * fails, replace=False):
        c = line.machines["first_component"][m]
        initial.known.components["level"][0, c] = figures["levels"][c]
        initial.known.machines["activity"][0, m] = WAITING
    return initial


def first_start(entries, c):
    return min(
        (job.start for job in entries if job.c == c and job.start is not None),
        default=np.inf,
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_every_failure_is_repaired_and_no_job_lacks_a_crew_a_machine_or_a_spare(seed):
    policy, initial = random_policy(seed), random_state(seed, fails=True)
    line, entries = policy.line, solve_list(policy, initial, DAYS).jobs
    failed = np.flatnonzero(initial.known.components["level"][0] == line.components["levels"])
    repairs = [job for job in entries if line.jobs["kind"][job.job] == REPAIR]
    assert sorted(job.c for job in repairs) == failed.tolist()
    segments, now = (
        segments_of(policy.spec),
        initial.known.floor["now"][0] * line.parameters.quantum,
    )
    crews = np.tile(np.repeat(segments["crews"], segments["length"].astype(int)), 4)[
        round(60 * now) :
    ]
    assert min(job.start for job in repairs) == np.flatnonzero(crews)[0]
    working, machines, kits = np.zeros(len(crews)), Counter(), np.zeros(len(crews))
    for job in (job for job in entries if job.start is not None):
        own, figures = slice(job.start, job.end), line.components[:][job.c]
        assert (crews[own] > 0).sum() == job.duration
        working[own] += crews[own] > 0
        machines.update((figures["machine"], minute) for minute in range(job.start, job.end))
        lead_time = round(policy.spec.spares["kit"].lead_time.expected * 60)
        kits[job.start : job.start + lead_time] += figures["spare"] == 0
    assert (working <= crews).all() and max(machines.values()) == 1 and kits.max() <= 2


@pytest.mark.parametrize("seed", SEEDS)
def test_an_older_component_comes_no_later_and_an_overdue_one_at_once(seed):
    policy = random_policy(seed)
    lists = [solve_list(policy, random_state(seed, 0, by), DAYS) for by in (0.2, 0.5, 1, 2, 6)]
    starts = [first_start(job.jobs, 0) for job in lists]
    assert starts == sorted(starts, reverse=True)
    assert starts[-1] <= lists[-1].calendar.timeline.minutes[0] + DAY


def test_a_higher_reading_brings_no_later_job_and_the_highest_has_a_date():
    weibull = {seed: random_policy(seed).line.components["weibull"] for seed in SEEDS}
    cases = [(seed, c) for seed in SEEDS for c in np.flatnonzero(~weibull[seed])]
    assert len(cases) > 3
    for seed, c in cases:
        starts, initial = [], random_state(seed)
        for level in range(5):
            set_fields(initial.known.components[0, c], level=level, expected=level)
            starts.append(first_start(solve_list(random_policy(seed), initial, DAYS).jobs, c))
        assert starts == sorted(starts, reverse=True) and starts[-1] < 4 * DAY


@pytest.mark.parametrize("seed", SEEDS)
def test_no_job_is_clearly_cheaper_on_another_day_and_a_veto_saves_nothing(seed):
    policy, initial = random_policy(seed), random_state(seed)
    dated = [job for job in solve_list(policy, initial, DAYS).jobs if job.other_days]
    for job in dated:
        costs = [cost for cost in job.other_days.values() if cost is not None]
        assert min(costs) > -0.01 * policy.line.jobs["cost"][job.job]
    job = dated[0]
    day = min(day for day, cost in job.other_days.items() if cost and day > job.start // DAY)
    veto = Pin(job.job, day * DAY, None, "", "")
    (held, *_) = (job for job in solve_list(policy, initial, DAYS, [veto]).jobs if job.pin)
    assert held.start is None or held.start >= day * DAY
    assert held.pin_cost >= 0


def test_the_cards_take_every_task_off_a_station_that_is_down():
    spec = builtin_line("two_shifts")
    line, rule = planned_arrays(spec), Rule(balance=True, cover_repairs=("cover",) * 6)
    standing = {task["task"]: task["station"] for task in assignment(spec, line, rule)}
    own = list(cards(spec, line, rule))
    assert len(standing) == len(spec.tasks) and len(own) == line.offered[1, COVER].sum() > 0
    for card in own:
        assert all(standing[move["task"]] == move["source"] for move in card["moves"])
        moved = standing | {move["task"]: move["target"] for move in card["moves"]}
        assert card["station"] in standing.values() and card["station"] not in moved.values()
