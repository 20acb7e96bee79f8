import json
import shutil
from collections import defaultdict
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest
import yaml
from inputs import AWKWARD_NAMES, ROOT, python, refused, written
from runs import command, read_results, write_results
from simulation import generated_line, keys, rough_plans
from untrained import untrained

from assembly_sim import load_policy
from assembly_sim.agents.agent import score
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.io.states.state_file import read_state, write_state
from assembly_sim.io.states.table import write_state_table
from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import members_of
from assembly_sim.operations.advice.choices import job_choice
from assembly_sim.operations.advice.followed import followed
from assembly_sim.operations.advice.from_file import engine_at
from assembly_sim.operations.advice.recommendation import recommend
from assembly_sim.operations.advice.to_file import Readers, describe_state
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.simpy_engine import SimPyEngine
from assembly_sim.support.errors import InputError
from assembly_sim.training.devices import torch_threads

COVERS = {"cover_repairs": ("cover",) * 4, "cover_services": ("cover",) * 4}
PARTNERS = {
    "threshold": Rule(levels=(2, 2, 1, 1), overhaul_after=(2,) * 4, **COVERS),
    "age": Rule(ages=(90.0, 70.0, 110.0, 60.0), priority="worn", greedy_gain=0.001),
    "interval": Rule(intervals=(90.0, 70.0, 110.0, 60.0)),
}


@cache
def pumps(*arguments, **options):
    return untrained(builtin_line("pumps"), *arguments, **options)


def today(**changes):
    stations = {
        "casing": {"status": "working", "level": 4, "buffer": 3},
        "rotor": {"status": "working", "age": 900, "buffer": 1},
        "sealing": {"status": "working", "level": 1},
        "test": {"status": "starved", "level": 2},
    }
    for name in stations.keys() & changes.keys():
        given = stations[name] | changes.pop(name)
        stations[name] = {key: value for key, value in given.items() if value is not None}
    return {"stations": stations, **changes}


@torch_threads(1)
def assert_recommends_what_it_did(trained, decisions, every):
    spec, line = trained.spec, trained.arrays()
    policy, engine = trained.policy(line), SimPyEngine(line, 1)
    engine.reset(keys(1))
    partners = [trained.consulted_rule] if trained.consulted_rule else []
    readers = Readers(partners, trained.settings.learner.state == "textbook")
    shop, actions = engine.replications[0], set()
    for number in range(decisions):
        if number % every:
            engine.maintain(policy.jobs(engine))
            engine.advance(policy.plans(engine))
            continue
        state = describe_state(spec, line, engine.known(), 0, readers)
        rebuilt = engine_at(trained, read_state(state, spec))
        for role_network in policy.role_networks.values():
            seen, again = role_network.view.look(engine), role_network.view.look(rebuilt)
            np.testing.assert_allclose(again.rows, seen.rows, atol=1e-6)
            assert (again.legal == seen.legal).all()
        advice, jobs = recommend(trained, state), policy.jobs(engine)
        assert replace(advice.maintenance, cost=None, reason=None) == job_choice(
            spec, line, shop.floor.free_crews > 0, jobs[0]
        )
        before = np.array(shop.state.plan)
        engine.maintain(jobs)
        engine.advance(policy.plans(engine))
        moves = advice.reassignment.moves if advice.reassignment else ()
        assert {(m.model, m.task, m.target) for m in moves} == moves_made(spec, before, shop.state)
        actions.add(advice.maintenance.action)
    return actions


def moves_made(spec, before, state):
    models = list(spec.models)
    return {
        (models[m], graph_of(spec, models[m]).names[t], spec.stations[state.plan[m][t]].name)
        for m, t in np.argwhere(before != state.plan)
    }


@pytest.mark.parametrize(
    ("agent", "learner", "partner", "overrides"),
    [
        ("both", "dqn", "threshold", {}),
        ("both", "dqn", "threshold", {"agent.actions": "moves"}),
        ("both", "classic", "threshold", {}),
        ("maintenance", "dqn", "age", {}),
        ("maintenance", "dqn", "interval", {}),
        ("reassignment", "dqn", "threshold", {}),
        ("reassignment", "dqn", "age", {}),
        ("reassignment", "dqn", "interval", {}),
    ],
)
def test_a_simulated_state_gets_the_action_taken_there(agent, learner, partner, overrides):
    trained = pumps(agent, learner, PARTNERS[partner], **overrides)
    assert len(assert_recommends_what_it_did(trained, 100, 7)) > 1


@pytest.mark.parametrize(
    "seed", [0, 1, 2, 4, 1000, 1001, 1004, 1006, 1007, 2001, 2004, 2005, 2006, 2009]
)
def test_so_it_does_on_odd_lines(seed):
    with rough_plans():
        trained = untrained(generated_line(seed))
    assert assert_recommends_what_it_did(trained, 40, 5)


@torch_threads(1)
def test_costs_are_differences_of_q_values_in_money():
    trained = pumps()
    engine = engine_at(trained, read_state(today(), trained.spec))
    role_network = trained.policy(engine.line).role_networks["maintenance"]
    sight = role_network.view.look(engine)
    values = np.sort(score(role_network.network, sight.rows, sight.legal)[0].numpy())[::-1][:4]
    costs = [choice.cost for choice in recommend(trained, today()).decisions[0].maintenance]
    assert costs == pytest.approx((values[0] - values) * money_scale(engine.line))


@cache
def two_shifts(rule):
    return replace(untrained(builtin_line("two_shifts"), partner=rule), weights={})


def plant_state(time, **changes):
    members = members_of(builtin_line("two_shifts"))
    stations = defaultdict(dict)
    for one in members:
        stations[one.station_name] |= {} if one.station_name == "test" else {"buffer": 2}
        stations[one.machine_name] |= {"status": "working"}
        stations[one.name] |= {"age": "9 h"} if one.spec.wear.scale else {"level": 1}
        stations[one.name] |= {"since_service": "1 h"}
    for name, given in changes.items():
        stations[name] |= given
    return {"time": time, "stations": stations}


def test_the_advice_on_a_plant_goes_by_the_calendar():
    overdue = {"weld 2/tips": {"since_service": "2 weeks"}}
    advice = {
        time: recommend(two_shifts(Rule(practice=True)), plant_state(time, **overdue)).maintenance
        for time in ("2027-01-22 12:00", "2027-01-23 6:30", "2027-01-30 06:30")
    }
    assert [choice.text for choice in advice.values()] == [
        "wait: start no job now",
        "service weld 2/tips",
        "wait: no crew is free",
    ]


@pytest.mark.parametrize("time", ["09.01.2027 06:00", "9 Jan 2027 6:00 AM", "46396.25"])
def test_a_states_time_is_read_as_a_date_of_a_log_is(time, tmp_path):
    write_state_table(tmp_path / "now.csv", plant_state(time))
    now = read_state(tmp_path / "now.csv", builtin_line("two_shifts")).now
    assert str(now.time) == "2027-01-09 06:00:00"


@pytest.mark.parametrize(
    "time, changes, message",
    [
        (None, {}, "time: is missing"),
        ("next Friday", {}, "Write it as 2027-01-06 14:30"),
        ("01/02/2027 06:00", {}, "may have the day or the month first"),
        ("2027-01-06T06:00Z", {}, "is in UTC"),
        ("2026-12-01", {}, "before the calendar's start"),
        (0, {"weld": {"level": 2}}, "belongs under 'weld 1/tips'"),
        (0, {"press": {"status": "failed"}}, "Say which has failed or has the job: seals, pump"),
        (0, {"load": {"since_service": None}}, "the time since the last planned job began"),
    ],
)
def test_an_impossible_state_of_a_plant_is_refused(time, changes, message):
    with pytest.raises(InputError, match=message):
        recommend(two_shifts(Rule(practice=True)), plant_state(time, **changes))


def test_reinforce_ranks_choices_without_a_price():
    choices = recommend(pumps("both", "reinforce"), today()).decisions[0].maintenance
    assert len(choices) > 1
    assert {choice.cost for choice in choices} == {None}


def test_two_free_crews_go_to_two_failures():
    trained = pumps("reassignment")
    advice = recommend(trained, today(casing={"status": "failed"}, test={"status": "failed"}))
    jobs = [decision.maintenance[0].text for decision in advice.decisions]
    assert jobs == ["repair casing", "repair test"]
    assert "the rule run_to_failure decides maintenance" in str(advice)


BUSY = {"status": "service"}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"casing": {"level": 7}}, "casing: level: is 7, but this station fails at level 6"),
        ({"casing": {"level": 6}}, "6 is a failure"),
        ({"casing": {"level": None}}, "casing: level: is missing"),
        ({"casing": {"level": 1.5}}, "must be a whole number"),
        ({"casing": {"levle": 1}}, "Did you mean 'level'?"),
        ({"rotor": {"age": None, "level": 2}}, "rotor: age: is missing"),
        ({"casing": {"buffer": 4}}, "holds 4 parts, but there are 3 places"),
        ({"test": {"buffer": 1}}, "the last has none"),
        ({"rotor": {"status": "blocked"}}, "its buffer has room (1 of 3)"),
        ({"rotor": {"status": "bypassed"}}, "the plan gives it tasks"),
        ({"rotor": {"status": "down"}}, "'failed', 'service', 'repair'"),
        ({"test": {"status": "overhaul"}}, "the line file has no `overhaul`"),
        ({"casing": BUSY, "rotor": BUSY, "test": BUSY}, "3 jobs are under way"),
        ({"casing": {"plan": "covered"}}, "Did you mean 'cover'?"),
        ({"mix": {"seald": 1}}, "Did you mean 'sealed'?"),
        ({"moved": {"sealed": {"crate": "casing"}}}, "crate: can be done only from sealing"),
        ({"moved": {"sealed": {"load casing": "rotor"}}}, "which it needs"),
        ({"stations": {"casing": today()["stations"]["casing"]}}, "rotor: is missing"),
        ({"version": 2}, "Upgrade assembly-sim"),
    ],
)
def test_an_impossible_state_is_refused_with_the_reason(changes, reason):
    assert reason in refused(recommend, pumps(), today(**changes))


def test_a_refusal_names_the_file_and_the_place(tmp_path):
    state = today(rotor={"buffer": 9})
    write_state(tmp_path / "now.yaml", state, "today")
    write_state_table(tmp_path / "now.csv", state)
    for name, place in (("now.yaml", "line 5"), ("now.csv", "row 3")):
        assert f"{name}, {place}: rotor: buffer:" in refused(recommend, pumps(), tmp_path / name)


def test_a_spreadsheet_export_reads_like_the_yaml(tmp_path):
    text = (
        "Morning round\r\n\r\nStation;Status;Wear level;Age (h);Buffer;Remark\r\n"
        "test;Idle;2;;;\r\ncasing;Running;4,0;-;3;noisy\r\n"
        "rotor;WORKING;;15,0;1;\r\nsealing;working;1;;0;\r\n"
    )
    advice = recommend(pumps(), written(tmp_path, "now.csv", text))
    assert advice.decisions == recommend(pumps(), today()).decisions
    assert "The column 'Remark' was not read." in advice.notes


@pytest.mark.parametrize("kind", ["yaml", "csv"])
def test_the_documented_states_are_read(kind, tmp_path):
    page = (ROOT / "docs/recommend.md").read_text("utf-8")
    path = written(tmp_path, f"today.{kind}", page.split(f"```{kind}")[1].split("```")[0])
    assert recommend(pumps(), path) == recommend(pumps(), today())


def test_a_table_holds_the_mix_and_the_lines_plan(tmp_path):
    spec = builtin_line("pumps")
    state = today(mix={"standard": 0.0, "sealed": 0.25}, plan="balance")
    write_state_table(tmp_path / "now.csv", state)
    assert read_state(tmp_path / "now.csv", spec).now == read_state(state, spec).now


def test_any_station_name_survives_both_example_formats(tmp_path):
    names = [*AWKWARD_NAMES, "two  spaces", "x" * 200, "Total"]
    defaults = {"time": 1, "wear": {"levels": 3, "life": 50}, "corrective": {"time": 5}}
    spec = parse_line({"station_defaults": defaults, "stations": [{"name": n} for n in names]})
    state = {"stations": {n: {"status": "working", "level": 1, "buffer": 0} for n in names}}
    state["stations"]["=SUM(A1)"]["status"] = "failed"
    write_state(tmp_path / "now.yaml", state, "today")
    write_state_table(tmp_path / "now.csv", state)
    for name in ("now.yaml", "now.csv"):
        advice = recommend(untrained(spec), tmp_path / name)
        assert (advice.maintenance.text, advice.reassignment) == ("repair =SUM(A1)", None)


def test_the_command_answers_a_runs_example_in_json(trained_run, tmp_path):
    example = trained_run / "example_state.yaml"
    arguments = [f"run={trained_run}", f"state={example}", "as_json=true", "hydra.run.dir=out"]
    done = python(tmp_path, "-m", "assembly_sim.recommend", *arguments)
    printed = json.loads(done.stdout)
    assert printed == json.loads((tmp_path / "out/results.json").read_bytes())
    trained = followed(trained_run, None)
    advice = recommend(trained, yaml.safe_load(example.read_bytes()))
    assert printed["decisions"][0]["maintenance"][0]["text"] == advice.maintenance.text
    assert recommend(trained, trained_run / "example_state.csv") == advice


@pytest.mark.parametrize("low, default", [(0.01, "learned"), (-0.01, "rule")])
def test_advice_follows_the_recommended_policy_and_says_which(low, default, trained_run, tmp_path):
    run, results = shutil.copytree(trained_run, tmp_path / "run"), read_results(trained_run)
    results["rules"][results["best_rule"]] = asdict(Rule(levels=(9, 1, 9, 9)))
    del results["recommended"]
    write_results(run, results | {"gain": {"mean": 0.02, "low": low, "high": 0.05}})
    policy, state = load_policy(run), today(rotor={"age": 2700})
    advice = {
        "learned": policy.recommend(state, "learned"),
        "rule": policy.recommend(state, "best_rule"),
    }
    assert policy.recommend(state) == advice[default]
    assert (advice["learned"].policy, advice["rule"].policy) == ("learned", results["best_rule"])
    assert advice["rule"].maintenance.text == "service rotor"
    assert f"follows the rule {results['best_rule']}" in str(advice["rule"])


def test_agents_that_leave_a_very_old_station_alone_are_doubted():
    busy = today(rotor={"age": 2700}, casing=BUSY, test=BUSY)
    assert "rotor is past its Weibull scale" in str(recommend(pumps(), busy))
    assert "Weibull" not in str(recommend(pumps(), today()))


def test_an_evaluate_run_gives_advice_from_its_own_example(tmp_path, capsys):
    rule = ["line=markov3", "policy=interval", "policy.intervals=20", "eval.replications=2"]
    assert command("evaluate", *rule, f"hydra.run.dir={tmp_path / 'run'}") == 0
    asked = [f"run={tmp_path / 'run'}", f"state={tmp_path / 'run' / 'example_state.csv'}"]
    assert command("recommend", *asked, f"hydra.run.dir={tmp_path / 'advice'}") == 0
    advice = read_results(tmp_path / "advice")
    assert advice["policy"] == "interval"
    assert advice["decisions"][0]["maintenance"][0]["action"] in ("service", "repair")
    assert command("recommend", *asked, "policy=learned", f"hydra.run.dir={tmp_path}") == 2
    assert "has no agents" in capsys.readouterr().err
