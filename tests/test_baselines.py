"""The rules that the agents are measured against must be strong, and be what was asked for."""

from dataclasses import replace

import pytest
from inputs import ROOT
from references import BEST_AGE, weibull_line
from runs import QUICK_ARGUMENTS, command, read_results, skip_reports
from simulation import keys

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.tracing import record_events
from assembly_sim.io.lines.line_file import builtin_line, load_line, parse_line
from assembly_sim.model.activities import SERVICE
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.economics import economic_starts
from assembly_sim.policies.rules.policy import RulePolicy, halfway_levels
from assembly_sim.policies.rules.rule import OFF, Rule
from assembly_sim.policies.rules.search import best_of, search
from assembly_sim.policies.rules.search_space import search_space_of
from assembly_sim.policies.rules.trials import Trials
from assembly_sim.policies.rules.tuning import Baselines, _Tuner, tune_family, tune_rules
from assembly_sim.sim.engines.rollout import simulate
from assembly_sim.support.progress import SILENT

UNLIKE = ROOT / "benchmarks" / "lines" / "unlike13.yaml"
FULL = ("cover",) * 6
GOOD_LEVELS = (8, 1) * 6 + (8,)
"""The odd stations are best run to failure, and the even ones serviced very early."""


def profit(line, rule):
    return simulate(line, RulePolicy(line, rule), keys(100), (500, 3000, "worn"), 1).profit.mean()


def test_unlike_stations_start_from_their_own_economics():
    line = planned_arrays(load_line(UNLIKE))
    levels = economic_starts(line)[0].levels
    assert levels[::2].min() >= 7 and levels[1::2].max() <= 2
    tuned = tune_family(line, "threshold", {}, 0.05, 1)
    assert profit(line, tuned) > 0.98 * profit(line, Rule(levels=GOOD_LEVELS))


def test_the_economic_age_is_that_of_renewal_theory():
    ages = {start.ages[0] for start in economic_starts(planned_arrays(weibull_line()))}
    assert ages.pop() == pytest.approx(BEST_AGE, rel=0.05) and not ages


def test_the_search_finds_the_few_stations_that_are_set_wrong():
    line = planned_arrays(load_line(UNLIKE))
    wrong = Rule(levels=(8, 4, 8, 1, 8, 1, 8, 4, 8, 1, 4, 1, 8))
    trials = Trials(line, wrong, 1.5, 1)
    found = search(
        trials, wrong, search_space_of(line, wrong, ["priority"]), trials.count(1, wrong)
    )
    assert min(found.levels[::2]) >= 6 and max(found.levels[1::2]) <= 2


def test_the_best_of_a_few_rules_is_chosen():
    line = planned_arrays(load_line(UNLIKE))
    rules = [Rule(), Rule(levels=(4,) * 13), Rule(levels=GOOD_LEVELS), Rule(levels=(2,) * 13)]
    assert best_of(Trials(line, rules[1], 0.2, 1), rules, 60) == rules[2]


@pytest.mark.parametrize(
    "options, joins",
    [({}, True), ({"group_reach": 1}, False), ({"group_levels": (OFF,) * 3}, False)],
)
def test_a_station_joins_a_stop_that_has_just_begun_within_its_reach(options, joins):
    def station(name, step):
        wear = {"levels": 9, "life": 9 * step, "tick": step, "clock": "calendar"}
        return {"name": name, "wear": wear}

    defaults = {"time": 1, "preventive": {"time": 10}, "corrective": {"time": 50}}
    stations = [station("A", 5), station("B", 1000), station("C", 12)]
    line = planned_arrays(
        parse_line({"stations": stations, "station_defaults": defaults, "crews": 2})
    )
    rule = Rule(**{"levels": (3, 9, 8), "group_levels": (3, 9, 1)} | options)
    events = record_events(line, RulePolicy(line, rule), keys(1), 26)
    served = [
        (e.place, round(e.time * line.parameters.quantum))
        for e in events
        if e[1::2] == ("activity", SERVICE)
    ]
    assert served == [(0, 15), (2, 15)][: 1 + joins]


def test_stops_are_joined_where_there_are_crews_for_it():
    wear = {"levels": 8, "life": 300}
    jobs = {"preventive": {"time": 15, "cost": 1}, "corrective": {"time": 60, "cost": 5}}
    defaults = {"time": 1, "buffer": 0, "wear": wear, **jobs}
    line = planned_arrays(parse_line({"stations": 3, "crews": 3, "station_defaults": defaults}))
    tuned = tune_rules(line, 0.1)
    for joining in (tuned.best, tune_family(line, "grouping", {}, 0.1, 1)):
        assert profit(line, joining) > 1.02 * profit(line, tuned.rules["threshold"])


@pytest.mark.parametrize(
    "typed, fields",
    [
        (
            "opportunistic policy.full_after=0.5 policy.empty_before=0.3",
            {"full_after": 0.5, "empty_before": 0.3},
        ),
        ("age", {"cover_repairs": None, "levels": None}),
        (
            "interval policy.cover=repairs",
            {"cover_repairs": ("cover",) * 4, "cover_services": None},
        ),
        (
            "grouping policy.group_reach=1 policy.priority=worn",
            {"group_reach": 1, "priority": "worn"},
        ),
    ],
)
def test_a_rule_is_tuned_as_it_is_scored(typed, fields, tmp_path, monkeypatch):
    tried, sample = [], Trials.run
    monkeypatch.setenv("ASSEMBLY_SIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        Trials, "run", lambda own, rules, *more: tried.extend(rules) or sample(own, rules, *more)
    )
    skip_reports(monkeypatch)
    quick = ["line=pumps", "tuning.effort=0.002", "eval.replications=2", "eval.horizon=100"]
    assert command("evaluate", *f"policy={typed}".split(), *quick, f"hydra.run.dir={tmp_path}") == 0
    scored = Rule.from_dict(read_results(tmp_path)["rules"][typed.split()[0]])
    assert tried
    for rule in (scored, *tried):
        assert {name: getattr(rule, name) for name in fields} == fields


def test_a_short_rule_that_beats_the_tuned_ones_is_the_yardstick(tmp_path, monkeypatch):
    weak = Baselines({"run_to_failure": Rule()}, Rule())
    monkeypatch.setattr("assembly_sim.training.run.tune_rules", lambda *_: weak)
    monkeypatch.setattr("assembly_sim.training.trained.short_rule", lambda *_: Rule((3, 3, 3)))
    monkeypatch.setattr("assembly_sim.reports.analysis.what_if.FACTORS", ())
    assert command("train", *QUICK_ARGUMENTS, "eval.horizon=600", f"hydra.run.dir={tmp_path}") == 0
    results = read_results(tmp_path)
    learned, short = (
        results["policies"][n]["profit_rate"]["mean"] for n in ("learned", "short_rule")
    )
    assert results["best_rule"] == "short_rule"
    assert results["gain"]["mean"] == pytest.approx(learned / short - 1)
    assert "so it is the best rule" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("effort", [0.01, 0.3])
def test_a_small_budget_on_long_lives_does_not_favour_putting_jobs_off(effort):
    wear = {"model": "weibull", "shape": 3, "scale": 60_000}
    jobs = {"preventive": {"time": 30, "cost": 200}, "corrective": {"time": 200, "cost": 2000}}
    defaults = {"time": 1, "wear": wear, **jobs}
    line = planned_arrays(parse_line({"stations": 6, "station_defaults": defaults}))
    # By renewal theory the best age is 0.38 of the scale.
    assert as_planner(tune_rules(line, effort).best).due == pytest.approx([22_800] * 6, rel=0.25)


def test_covers_that_move_too_much_give_way_to_lighter_ones(monkeypatch):
    monkeypatch.setattr("assembly_sim.policies.prices.pricing.best_covers", lambda *_: FULL)
    spec = builtin_line("gearmotor")
    dear = spec.reassignment.model_copy(update={"cost": 50.0})
    line = planned_arrays(spec.model_copy(update={"reassignment": dear}))
    chosen = _Tuner(line, 0.3, 1, {}, SILENT, ()).with_plans(Rule(levels=halfway_levels(line)))
    assert "cover" not in chosen.cover_services
    assert profit(line, chosen) > profit(line, replace(chosen, cover_services=FULL))


def test_a_priced_rule_keeps_the_inspections_that_the_user_has_fixed():
    wear = {"levels": 4, "life": 200, "sensor": "none"}
    jobs = {"preventive": {"time": 1, "cost": 2}, "corrective": {"time": 5, "cost": 20}}
    station = {"name": "press", "time": 1, "wear": wear, "inspection": {"time": 0, "cost": 0.1}}
    line = planned_arrays(parse_line({"stations": [station | jobs]}))
    rule = tune_family(line, "priced", {"inspect_every": (30.0,)}, 0.02, 1)
    assert rule.prices and rule.inspect_every == (30.0,)
