"""Shared tasks: the room, the cards, the search, the agent that works them, and the report."""

import re
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from runs import command, read_results
from simulation import assert_same_state, generated_arrays, keys, random_cards
from untrained import untrained

from assembly_sim.agents.agent import best_actions
from assembly_sim.agents.networks import make_network
from assembly_sim.balancing.assignment import assign
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.balancing.sharing import Candidate, candidates_of, plan_of_shares
from assembly_sim.evaluation.remedies.catalogue import remedies_of
from assembly_sim.evaluation.remedies.repricing import Repricer
from assembly_sim.io.lines.line_file import builtin_line, parse_line, save_line
from assembly_sim.model.actions import GO_HOME, KEEP
from assembly_sim.model.activities import CHANGEOVER
from assembly_sim.model.parameters import NONE
from assembly_sim.model.variants import HOME
from assembly_sim.policies.features.views import PlanView
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.sharing import with_sharing
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.reports.pages.sharing import sharing_cards, sharing_points
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.surroundings import observe_surroundings
from assembly_sim.sim.core.dynamics.work import start_as_answered
from assembly_sim.sim.core.switching import network_passes
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import simulate
from assembly_sim.training.actors import actors_of
from assembly_sim.training.roles import LearnedPolicy
from assembly_sim.training.settings import train_settings
from assembly_sim.training.sizing import sizes_for
from assembly_sim.training.switch_loop import SwitchTrainer
from assembly_sim.training.switches import SWITCH_LAYERS, SwitchNetwork, switch_shape
from assembly_sim.training.trained import Trained

SHARE_B = Rule(shared_tasks=(1, None), pass_below=(2, 0), card_gaps=(0, 0))
WEAR = {
    "wear": {"model": "weibull", "shape": 2, "scale": 30_000},
    "preventive": {"time": 30, "cost": 20},
    "corrective": {"time": 100, "cost": 100},
}


def two_stations(station=(), shared=(), **keys):
    """Loads of 1.2 and 0.8, which sharing B evens out to 1."""
    return parse_line(
        {
            "stations": [{"name": name, "buffer": 3, **dict(station)} for name in ("S1", "S2")],
            "tasks": [
                {"name": "A", "time": 0.8, "station": "S1", "eligible": ["S1", "S1"]},
                {"name": "B", "time": 0.4, "station": "S1", "after": ["A"], **dict(shared)},
                {"name": "C", "time": 0.8, "after": ["B"], "eligible": ["S2", "S2"]},
            ],
            **keys,
        }
    )


def run(spec, rule, horizon=2000, count=1):
    line = planned_arrays(spec)
    return simulate(line, RulePolicy(line, rule), keys(count), (100, horizon, "new"), 1)


def random_switches(line):
    shape = switch_shape(line)
    network = make_network(shape, SWITCH_LAYERS, torch.Generator().manual_seed(1))
    return SwitchNetwork(shape, network, margin=0.01)


def test_the_room_is_the_even_split_of_the_work_that_may_move():
    assert assign(two_stations(), "part", 1).shared_cycle_time == pytest.approx(1)
    tied = two_stations(shared={"eligible": ["S1", "S1"]})
    assert assign(tied, "part", 1).shared_cycle_time == pytest.approx(1.2)


def test_only_tasks_that_eligibility_and_precedence_free_are_candidates():
    line = planned_arrays(two_stations())
    only_b = [Candidate(model=0, task=1, source=0, target=1)]
    assert candidates_of(line, HOME) == only_b == plan_of_shares(line, HOME, only_b, 0.02)
    assert not candidates_of(planned_arrays(builtin_line("flow_even")), HOME)


@pytest.mark.parametrize(("away_factor", "cycle"), [(1, 1), (1.5, 1.04)])
def test_cards_reach_the_even_split_when_times_are_constant(away_factor, cycle):
    """With B passed on for a share x of the parts, 1.2 - 0.4 x = 0.8 + 0.4 x away_factor."""
    sample = run(two_stations(reassignment={"away_factor": away_factor}), SHARE_B)
    assert sample.line["good"][0] == pytest.approx(2000 / cycle, abs=3)


def test_a_throw_of_the_switch_pays_the_cost_the_changeover_and_the_hold_of_a_move():
    moving = {"cost": 0.5, "time": 0.1, "hold": 20}
    sample = run(two_stations(reassignment=moving), SHARE_B)
    moves = sample.stations["moves"].sum()
    assert 50 < moves <= 2000 / 20 + 1
    assert sample.profit[0] == pytest.approx(sample.line["good"][0] - 0.5 * moves)
    quantum = planned_arrays(two_stations(reassignment=moving)).parameters.quantum
    changing_over = sample.machines["time_in"][..., CHANGEOVER].sum() * quantum
    assert changing_over == pytest.approx(0.1 * moves, abs=0.11)


def test_sharing_does_not_depend_on_the_review_interval():
    scattered = {"task_time": {"dist": "exponential"}}
    often, seldom = (run(two_stations(scattered, review_interval=n), SHARE_B) for n in (1, 500))
    assert often.line["decisions"] > 100 * seldom.line["decisions"]
    assert often.profit == seldom.profit
    assert np.array_equal(often.stations, seldom.stations)


@pytest.mark.parametrize("seed", [3, 4, 1004, 1009, 2001, 2004])
def test_the_engines_agree_when_a_network_works_the_switches(seed):
    line = generated_arrays(seed)
    policy = random_switches(line).playing(RulePolicy(line, random_cards(line)))
    engines = [make_engine(name, line, 2) for name in ("fast", "simpy")]
    for engine in engines:
        engine.reset(keys(2))
        engine.stop_at(150 * line.parameters.pace * line.parameters.quantum)
        policy.run(engine)
    assert_same_state(*engines)
    assert engines[0].batch.stations["ledger"]["moves"].any()


def asking_states(line, rule, count=40):
    """States of the SimPy engine in which the first station waits for its answer."""
    engine = make_engine("simpy", line, count)
    engine.reset(keys(count))
    for learner, stop in ((NONE, 30), (0, 60)):
        engine.learners[:] = learner
        engine.stop_at(stop)
        rule.run(engine)
    return engine, [replication.state for replication in engine.replications.values()]


def test_the_engines_network_answers_as_torch_does_and_sees_no_drawn_time():
    line = planned_arrays(two_stations({"task_time": {"dist": "exponential"}, **WEAR}))
    switches = random_switches(line)
    engine, states = asking_states(line, switches.playing(RulePolicy(line, SHARE_B)))
    rows = np.zeros((len(states), switches.shape.width), np.float32)
    answers = []
    for i, state in enumerate(states):
        answers.append(network_passes(engine.plain_line, state, i, engine.answerers))
        for machine in state.machines:
            machine.work_due += 12345
            machine.work_time += 12345
        for component in state.components:
            component.life *= 2
        observe_surroundings(engine.plain_line, state, rows[i])
    np.testing.assert_allclose(rows, engine.answerers.rows, atol=1e-6)
    legal = np.ones((len(rows), 2), bool)
    by_torch = best_actions(switches.network, switches.shape, rows, legal, switches.margin)
    assert by_torch.tolist() == answers
    assert 0 < sum(answers) < len(answers)


def test_the_search_shares_where_it_pays_and_not_where_moves_are_dear():
    free, dear = (planned_arrays(two_stations(reassignment={"cost": cost})) for cost in (0, 50))
    assert with_sharing(free, Rule(), 0.2, 1).shared_tasks == (1, None)
    assert with_sharing(dear, Rule(), 0.2, 1) == Rule()


def test_the_coarse_line_earns_and_wears_as_the_real_one_does_with_sharing():
    line = planned_arrays(two_stations(WEAR, reassignment={"cost": 0.02, "away_factor": 1.1}))
    rule = with_sharing(line, Rule(), 0.3, 1)
    real, in_lots = (
        simulate(each, RulePolicy(each, rule), keys(2), (200, 2000, "new"), 1)
        for each in (line, coarse(line))
    )
    assert in_lots.profit.mean() == pytest.approx(real.profit.mean(), rel=0.01)
    working = [sample.machines["time_in"][..., 0].mean(axis=0) for sample in (real, in_lots)]
    np.testing.assert_allclose(*working, rtol=0.02)


def test_the_rule_bypasses_a_station_that_spoils_parts_if_the_others_have_time():
    def best_rule(good_share):
        stations = [{"name": "S1"}, {"name": "S2", "yield": good_share}, {"name": "S3"}]
        tasks = [{"name": f"t{s}", "time": 1, "station": f"S{s}"} for s in (1, 2, 3)]
        spec = parse_line({"stations": stations, "tasks": tasks, "release": {"every": 3}})
        return tune_rules(planned_arrays(spec), 0.2).best

    assert best_rule(0.9).bypass == 1
    assert best_rule(1).bypass is None


@pytest.mark.parametrize(
    ("below", "gap", "text"),
    [
        (
            2,
            0,
            'If fewer than 2 parts wait after you, pass "B" on to S2. Otherwise do it yourself.',
        ),
        (
            1,
            2,
            'If no part waits after you, pass "B" on to S2. If 3 or more wait, do it yourself. '
            "In between, do as you did last.",
        ),
        (4, 0, 'Always pass "B" on to S2.'),
        (0, 1, 'Always do "B" yourself.'),
    ],
)
def test_a_card_says_what_the_rule_does(below, gap, text):
    rule = replace(SHARE_B, pass_below=(below, 0), card_gaps=(gap, 0))
    assert [card.instruction for card in sharing_cards(two_stations(), rule)] == [text]


def test_reassignment_learns_the_switch_and_the_report_names_what_it_assumes(tmp_path, capsys):
    """The agent has no margin, so it answers by its own Q-values alone."""
    save_line(two_stations({"task_time": {"dist": "lognormal", "cv": 0.2}}), tmp_path / "line.yaml")
    settings = "train.steps=60000 learner.margins=[0] tuning.effort=0.3 eval.replications=8"
    run_folder = tmp_path / "run"
    arguments = f"line_file={tmp_path / 'line.yaml'}", f"out={run_folder}", *settings.split()
    assert command("train", *arguments) == 0

    results = read_results(run_folder)
    rates = {name: kpis["profit_rate"]["mean"] for name, kpis in results["policies"].items()}
    assert results["training"]["agents"] == ["reassignment"]
    assert rates["learned"] > 0.995 * rates["run_to_failure+share"] > 1.15 * rates["run_to_failure"]
    assert results["engines"]["agree"]
    assert results["sharing"]["assumed"] == ["B"]
    assert results["sharing"]["shortest_cycle"] == pytest.approx(1)
    assert re.search(r"other stations can do B \([\d,]+ a year at stake", capsys.readouterr().out)
    assert "on to S2." in (run_folder / "report.html").read_text()

    state = run_folder / "example_state.yaml"
    assert (
        command("schedule", f"run={run_folder}", f"state={state}", f"out={tmp_path / 'week'}") == 0
    )
    assert "on to S2." in (tmp_path / "week" / "schedule.html").read_text()

    actor = actors_of(Trained.load(run_folder))["reassignment"]
    assert actor.act(np.zeros(len(actor.features)), [False, True]) == 1


def test_the_agent_does_not_wait_for_ever_on_a_line_that_is_never_all_up():
    never_repaired = {"wear": {"life": 0.01, "levels": 1}, "corrective": {"time": 1e6}}
    line = planned_arrays(two_stations(never_repaired))
    settings = train_settings(overrides={"train.steps": 200, "learner.lines": 4})
    sizes = sizes_for(line, settings, has_switches=True)
    trainer = SwitchTrainer(RulePolicy(line, SHARE_B), settings, sizes)
    for _ in range(trainer.steps):
        trainer.take_step()
    assert trainer.step == 25 and trainer.agent.updates == 0


def test_agents_that_drop_the_cards_are_stored_so_and_share_no_task(tmp_path):
    spec = two_stations(WEAR)
    stored = replace(untrained(spec, "maintenance", partner=SHARE_B), drops_cards=True).content()
    loaded = Trained.from_content(stored, tmp_path)
    line = loaded.arrays()
    assert loaded.policy(line).partner.cards is None
    assert replace(loaded, weights={}).policy(line).partner.cards  # the rule itself keeps them


@pytest.mark.parametrize("drops_cards", [False, True])
def test_cards_come_from_the_policy_and_never_from_a_look_at_the_advice(drops_cards):
    spec = two_stations(WEAR)
    line = planned_arrays(spec)
    rule = RulePolicy(line, SHARE_B)
    advised = PlanView(line, 1).advised_by(rule)

    class KeepsItsPlan:
        """Stands for an agent that picks plans, and reads the advice of a rule with cards."""

        defers = False

        def actions(self, engine):
            advised.look(engine)
            return np.full(engine.count, KEEP)

    partner = RulePolicy(line, Rule()) if drops_cards else rule
    policy = LearnedPolicy({"reassignment": KeepsItsPlan()}, partner)
    made = simulate(line, policy, keys(1), (100, 600, "new"), 1).line["good"][0]
    assert 600 / made == pytest.approx(1.2 if drops_cards else 1, abs=0.02)


def test_improve_values_equipping_a_neighbour_for_a_tied_task():
    tied = two_stations(shared={"eligible": ["S1", "S1"]})
    remedies = {remedy.text: remedy for remedy in remedies_of(tied) if remedy.kind == "equip"}
    assert remedies.keys() == {"Equip S2 for B", "Equip S1 for C"}  # A must stay before B
    repricer = Repricer(tied, planned_arrays(tied), Rule(), 0.5, 1)
    equipped = repricer.under_adapted_rule(remedies["Equip S2 for B"].line, pilots=1)
    assert run(remedies["Equip S2 for B"].line, equipped.rule).line["good"] > 1990


def test_sharing_that_the_line_allows_today_is_not_the_gain_of_a_remedy():
    spec = two_stations()
    repricer = Repricer(spec, planned_arrays(spec), Rule(), 0.5, 1)
    assert run(spec, repricer.under_adapted_rule(spec, pilots=1).rule).line["good"] > 1990


def test_a_neighbour_is_equipped_to_good_effect_with_a_long_buffer_and_little_effort():
    data = two_stations(shared={"eligible": ["S1", "S1"]}).model_dump(exclude_none=True)
    later = [f"S{number}" for number in range(3, 9)]
    data["stations"] = [*data["stations"], *({"name": name, "buffer": 100} for name in later)]
    free = [{"name": name + half, "time": 0.4, "station": name} for name in later for half in "ab"]
    data["tasks"] = [*data["tasks"], *(task | {"eligible": ["S3", "S8"]} for task in free)]
    tied = parse_line(data)
    (remedy,) = (remedy for remedy in remedies_of(tied) if remedy.text == "Equip S2 for B")
    repricer = Repricer(tied, planned_arrays(tied), Rule(), 0.01, 1)
    assert repricer.under_adapted_rule(remedy.line, pilots=1).rule.shared_tasks


@pytest.mark.parametrize(
    ("profit", "words"), [(12, "Let neighbours"), (9, "earns 1,000 a year less")]
)
def test_the_cards_are_advised_only_if_their_rule_earns_more(profit, words):
    rules = {"share": asdict(SHARE_B), "plain": asdict(Rule())}
    policies = {
        name: {"profit_rate": {"mean": mean}} for name, mean in (("share", profit), ("plain", 10))
    }
    results = {"rules": rules, "policies": policies, "best_rule": "share", "time_unit": "min"}
    results |= {"working_year": 1000, "sharing": {"can_share": True, "assumed": []}}
    (sentence,) = sharing_points(two_stations(), results, None)
    assert words in sentence


def test_no_turns_are_claimed_at_a_task_that_its_card_always_passes_on():
    tasks = [
        {"name": name, "time": 1, "station": f"S{s}"}
        for name, s in zip("ABCDE", "11223", strict=True)
    ]
    spec = parse_line({"stations": 3, "station_defaults": {"buffer": 3}, "tasks": tasks})
    rule = Rule(shared_tasks=(1, 3, None), pass_below=(2, 4, 0), card_gaps=(0, 0, 0))
    results = {"rules": {"share": asdict(rule)}, "policies": {"share": {}}, "best_rule": "share"}
    results["sharing"] = {"can_share": True, "assumed": []}
    (sentence,) = sharing_points(spec, results, None)
    assert sentence.startswith("Let neighbours take turns at B, by")


def test_a_change_of_plan_leaves_a_shared_task_on_its_side():
    line = planned_arrays(two_stations())
    engine, states = asking_states(line, RulePolicy(line, SHARE_B), count=1)
    start_as_answered(engine.plain_line, states[0], passes=True)
    change_plan(engine.plain_line, states[0], GO_HOME)
    assert states[0].plan[0] == [0, 1, 1]


def test_a_line_on_which_nothing_can_be_shared_says_so(tmp_path, capsys):
    save_line(two_stations(WEAR, {"eligible": ["S1", "S1"]}), tmp_path / "line.yaml")
    quick = "tuning.effort=0.02", "eval.replications=2", "eval.horizon=500", "eval.warmup=0"
    arguments = f"line_file={tmp_path / 'line.yaml'}", f"out={tmp_path / 'run'}", *quick
    assert command("evaluate", *arguments) == 0
    assert capsys.readouterr().out.count("No task can be shared") == 1
