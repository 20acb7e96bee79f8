"""The local network, and `start_from`."""

from dataclasses import asdict

import pytest
import torch
from runs import QUICK, assert_same_run, signal_at, skip_reports
from simulation import keys
from untrained import untrained

from assembly_sim import load_line, train_policy
from assembly_sim.agents.local import ENDING
from assembly_sim.balancing.plans import home_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.analysis.lead import habit_gains, shows_the_lead
from assembly_sim.reports.analysis.what_if import what_ifs
from assembly_sim.reports.pages.explanation import lead_sentences
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.budget import Protocol
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import SILENT
from assembly_sim.training.loop import Trainer
from assembly_sim.training.section import section_of
from assembly_sim.training.settings import train_settings
from assembly_sim.training.sizing import section_stations, sizes_for
from assembly_sim.training.trained import Trained

WEARING = {
    "time": 1,
    "buffer": 1,
    "wear": {"levels": 3, "life": 60},
    "preventive": {"time": 2, "cost": 1},
    "corrective": {"time": 9, "cost": 5},
}
BRIEF = {
    "train.steps": 1500,
    "learner.lines": 32,
    "train.evaluations": 1,
    "learner.batch_size": 16,
    "tuning.effort": 0.001,
    "eval.replications": 2,
    "eval.horizon": 100,
}


def plain_line(count):
    return parse_line({"stations": count, "station_defaults": WEARING})


def network_of(spec, role="maintenance"):
    trained = untrained(spec)
    line = trained.arrays()
    role_network = trained.policy(line).role_networks[role]
    engine = make_engine("fast", line, 1)
    engine.reset(keys(1))
    return role_network, torch.from_numpy(role_network.view.look(engine).rows)


def test_no_weight_depends_on_the_line():
    def shapes(spec):
        return {name: one.shape for name, one in untrained(spec).weights["maintenance"].items()}

    assert shapes(plain_line(1)) == shapes(plain_line(50)) == shapes(load_line("gearmotor"))
    assert shapes(plain_line(1)) == shapes(load_line("sensed")) == shapes(load_line("pump_unit"))


def test_a_station_sways_the_advantages_of_its_neighbours_more_than_those_far_away():
    role_network, rows = network_of(plain_line(30))
    other = rows.clone()
    other[0, :9] += 1  # the first station's wear
    before, after = (role_network.network(one)[0][0] for one in (rows, other))
    swayed = ((after - after[0]) - (before - before[0]))[1:].abs()
    assert swayed[1:4].max() > 1e-3 and swayed[20:].max() < 1e-4


def test_going_home_is_worth_as_much_as_ending_each_relief():
    role_network, rows = network_of(load_line("gearmotor"), "reassignment")
    names, network = role_network.view.features.names, role_network.network
    with torch.no_grad():
        network.head.weight.zero_()
        network.head.bias[ENDING] = 1
    units = rows[0, : 6 * len(names)].view(6, -1)
    units[[1, 2, 4], names.index("relieved")] = 1
    units[4, names.index("machines down")] = 1  # so its relief stays
    scores = network(rows)[0][0]
    assert (scores - scores[0])[:9].tolist() == [0, 2, 2, 2, 1, 1, 2, 2, 2]


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long") / "run"
    train_policy(plain_line(4), folder, settings=BRIEF)
    return folder


def test_a_run_begins_with_the_networks_of_a_line_of_another_length(long_run, tmp_path):
    settings = BRIEF | {"start_from": long_run, "train.steps": 2}
    train_policy(plain_line(2), tmp_path, settings=settings)
    weights = (Trained.load(one).weights for one in (long_run, tmp_path))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_networks_that_cannot_be_begun_with_are_refused_and_nothing_is_lost(long_run, tmp_path):
    before = (long_run / "policy.pt").read_bytes()
    for line, folder, start, said in [
        (plain_line(4), long_run, long_run, "would replace"),
        (plain_line(4), tmp_path / "b", tmp_path, "finished training run"),
    ]:
        with pytest.raises(InputError, match=said):
            train_policy(line, folder, settings=BRIEF | {"start_from": start})
    with pytest.raises(InputError, match=r"learner\.network\.hidden: differs from the run"):
        typed = BRIEF | {"start_from": long_run, "learner.network.hidden": [5]}
        train_policy(plain_line(4), tmp_path / "a", settings=typed)
    assert (long_run / "policy.pt").read_bytes() == before


def test_taking_a_habit_away_finds_the_one_that_earns():
    """In the agents' place stands a rule that differs from the other only by servicing."""
    spec = plain_line(3)
    line = home_arrays(spec)
    experiment = Experiment(spec, line, train_settings(), Protocol(50, 500, 8))
    careful = RulePolicy(line, Rule(levels=(2, 2, 2)))
    careful.role_networks = {"maintenance": None}
    worths = habit_gains(careful, Rule(), experiment, SILENT)
    assert worths[0]["habit"] == "sooner" and worths[0]["worth"]["low"] > 0.1
    assert "later" not in [one["habit"] for one in worths]
    assert lead_sentences(worths)[0].startswith("They start some jobs that the rule would leave")


def test_a_lead_that_only_the_coarse_line_shows_is_neither_promised_nor_explained(monkeypatch):
    """Servicing earns over 10% on this coarse line, while the real test is said to show 1%."""
    monkeypatch.setattr("assembly_sim.reports.analysis.what_if.FACTORS", (1,))
    slow = {"wear": {"levels": 3, "life": 600}}
    slow |= {"preventive": {"time": 20, "cost": 10}, "corrective": {"time": 200, "cost": 50}}
    spec = parse_line({"stations": 3, "station_defaults": WEARING | slow})
    line = coarse(home_arrays(spec), 5)
    experiment = Experiment(spec, line, train_settings(), Protocol(500, 5000, 8))
    careful = RulePolicy(line, Rule(levels=(2, 2, 2)))

    def around(mean):
        return {"mean": mean, "low": mean - 0.002, "high": mean + 0.002}

    rates = {"learned": 1.01, "run_to_failure": 1}
    results = {
        "policies": {name: {"profit_rate": around(rate)} for name, rate in rates.items()},
        "rules": {"run_to_failure": asdict(Rule())},
        "best_rule": "run_to_failure",
        "recommended": "learned",
        "gain": around(0.01),
    }
    gains = [case["gain"] for case in what_ifs(results, careful, experiment, SILENT)]
    assert gains == [pytest.approx(around(0.01))] * 3
    assert not shows_the_lead(careful, Rule(), experiment, around(0.01))
    assert shows_the_lead(careful, Rule(), experiment, around(0.5))


def line_with_tasks(count, **keys):
    """Each station is the home of two tasks in a chain. Those of station 10 take longest."""
    tasks = [
        {"name": f"t{t}", "time": 0.6 if t // 2 == 10 else 0.5, "station": f"S{t // 2 + 1}"}
        | {"after": [f"t{t - 1}"] if t else []}
        for t in range(2 * count)
    ]
    station = {key: value for key, value in WEARING.items() if key != "time"}
    return parse_line({"stations": count, "station_defaults": station, "tasks": tasks} | keys)


def test_a_section_lies_around_the_bottleneck_and_has_its_share_of_the_crews():
    spec = line_with_tasks(20, crews=5, release={"pallets": 30})
    line = home_arrays(spec)
    assert section_stations(line) == range(6, 14)
    section = section_of(spec, line, range(6, 14))
    assert (section.crews, section.release.pallets, len(section.tasks)) == (2, 12, 16)
    loads = home_arrays(section).stations["home_load"]
    assert loads / loads[0] == pytest.approx([1, 1, 1, 1, 1.2, 1, 1, 1])
    assert not section_stations(home_arrays(line_with_tasks(16)))
    assert not sizes_for(home_arrays(plain_line(20)), train_settings()).section_decisions


def test_a_run_that_is_stopped_on_its_section_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr("assembly_sim.training.sizing.SECTION_STATIONS", 2)
    skip_reports(monkeypatch)
    spec, settings, starts = line_with_tasks(5), QUICK | {"train.steps": 320}, []
    begin_with = Trainer.begin_with
    monkeypatch.setattr(
        Trainer, "begin_with", lambda *given: starts.append(set(given[1])) or begin_with(*given)
    )
    train_policy(spec, tmp_path / "whole", settings=settings, progress=False)
    assert starts[-1] == {"maintenance", "reassignment"}

    with monkeypatch.context() as stopping, pytest.raises(KeyboardInterrupt, match="after 0 dec"):
        signal_at(stopping, 15)  # the whole line has only 10 steps
        train_policy(spec, tmp_path / "stopped", settings=settings, progress=False)
    train_policy(spec, tmp_path / "stopped", settings=settings, progress=False)
    assert_same_run(tmp_path / "whole", tmp_path / "stopped")
