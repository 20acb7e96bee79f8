"""Gymnasium and PettingZoo: their own checks, and agreement with the engines."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from inputs import python, refused
from pettingzoo.test import api_test, seed_test
from simulation import keys

import assembly_sim.envs  # noqa: F401  (registers the ids)
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.envs.actions import action_names, view_of
from assembly_sim.envs.both import BothRolesEnv
from assembly_sim.envs.simulation import Simulation
from assembly_sim.envs.stations import StationsEnv
from assembly_sim.evaluation.kpis import kpi_columns, kpis
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.activities import REPAIR
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.rollout import roll_out

MAINTENANCE, REASSIGNMENT = IDS = "AssemblySim/Maintenance-v1", "AssemblySim/Reassignment-v1"
PUMPS = {"line": "pumps", "partner": "simple"}


def last_legal(mask):
    return mask.shape[-1] - 1 - mask[..., ::-1].argmax(axis=-1)


def episode(environment, choose, seed=0, options=None):
    """Each step's observation, reward and info."""
    _, info = environment.reset(seed=seed, options=options)
    steps, truncated = [], False
    while not truncated:
        observation, reward, terminated, truncated, info = environment.step(choose(info))
        assert not terminated
        steps.append((observation, reward, info))
    return steps


def eager(info):
    return last_legal(info["action_mask"])


def rewards(steps):
    return [reward for _, reward, _ in steps]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checks_pass_without_a_warning(name):
    environment = gymnasium.make(name, **PUMPS).unwrapped
    check_env(environment)
    _, info = environment.reset(seed=1)
    assert info["action_mask"].dtype == np.int8
    assert environment.action_masks()[environment.action_space.sample(info["action_mask"])]


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # advice, such as to number agents
def test_pettingzoos_api_and_seed_tests_pass(capsys):
    api_test(BothRolesEnv("pumps", horizon=600), num_cycles=200)
    seed_test(lambda: BothRolesEnv("pumps", horizon=600), num_cycles=100)
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize("line", ["markov3", "pumps"])
@pytest.mark.parametrize("role", ["maintenance", "reassignment"])
def test_every_action_has_a_name(role, line):
    spec = builtin_line(line)
    arrays = planned_arrays(spec)
    assert len(set(action_names(role, spec, arrays))) == view_of(role, arrays).choices


def test_rewards_and_times_add_up_to_the_ledger_of_the_same_decisions():
    environment = gymnasium.make(MAINTENANCE, line="markov3", horizon=500)
    steps = episode(environment, lambda info: info["action_mask"].argmax(), seed=3)
    line, end = planned_arrays(builtin_line("markov3")), steps[-1][2]["time"]
    engine, rule = make_engine("fast", line, 1), RulePolicy(line, Rule())
    engine.reset(np.random.default_rng(3).integers(2**64, size=1, dtype=np.uint64))
    for _ in steps:
        sight = view_of("maintenance", line).look(engine)
        engine.maintain(sight.actions(sight.legal.argmax(axis=1)))
        engine.advance(rule.plans(engine))
    assert sum(rewards(steps)) == engine.totals().profit[0] > 0
    assert sum(info["elapsed"] for *_, info in steps) == pytest.approx(end)
    assert steps[-2][2]["time"] < 500 <= end == engine.totals().time[0]


def test_an_illegal_action_is_flagged_and_does_no_more_than_run_to_failure():
    environment = gymnasium.make(MAINTENANCE, line="markov3", horizon=300)
    masks = []

    def illegal(info):
        masks.append(info["action_mask"])
        return masks[-1].argmin()

    steps = episode(environment, illegal)
    assert [info["illegal_action"] for *_, info in steps] == [not mask.all() for mask in masks]
    assert rewards(steps) == rewards(episode(environment, lambda _: 0))
    engine = environment.unwrapped._lines.episodes.engine
    assert set(engine.line.jobs["kind"][engine.snapshot().jobs["ledger"]["started"][0] > 0]) == {
        REPAIR
    }
    for action in (-1, 4, 1.5, [0, 1]):
        assert "from 0 to 3" in refused(environment.step, action)


@pytest.mark.parametrize("name", IDS)
def test_both_engines_give_the_same_episode(name):
    fast, simpy = (
        episode(gymnasium.make(name, **PUMPS, engine=engine, horizon=800), eager)
        for engine in ("fast", "simpy")
    )
    assert rewards(fast) == rewards(simpy)


@pytest.mark.parametrize("name", IDS)
def test_the_vector_environment_restarts_without_a_false_transition(name):
    single = gymnasium.make(name, **PUMPS, horizon=900)
    lines = gymnasium.make_vec(name, num_envs=3, **PUMPS, horizon=900, autoreset_mode="SameStep")
    assert type(lines).__name__ == "RoleVectorEnv"
    first, info = lines.reset(seed=5)
    for observation, reward, expected in episode(single, eager, seed=5):
        observations, profits, _, truncated, info = lines.step(last_legal(lines.action_masks()))
        assert (profits[0], info["elapsed"][0]) == (reward, expected["elapsed"])
        seen = info["final_obs"][0] if truncated[0] else observations[0]
        assert np.array_equal(seen, observation) and observations in lines.observation_space
    assert truncated[0] and info["_final_obs"][0] and info["final_info"]["time"][0] >= 900
    assert info["time"][0] == 0 and np.array_equal(observations[0, :20], first[0, :20])


def test_both_roles_earn_what_one_role_does_for_the_same_actions():
    single = gymnasium.make(REASSIGNMENT, **PUMPS, horizon=2000)
    steps, partner = episode(single, eager, seed=2), single.unwrapped._lines.partner
    both, earned = BothRolesEnv("pumps", horizon=2000), {"maintenance": [], "reassignment": []}
    both.reset(seed=2)
    for role in both.agent_iter():
        observation, reward, _, truncated, _ = both.last()
        earned[role].append(reward)
        job, plan = partner.jobs(both._episodes.engine)[0], last_legal(observation["action_mask"])
        both.step(None if truncated else job if role == "maintenance" else plan)
    assert earned["maintenance"][1:] == earned["reassignment"][1:] == rewards(steps)


def test_options_change_figures_until_the_next_options_and_find_no_new_plans(monkeypatch):
    environment = gymnasium.make(MAINTENANCE, **PUMPS, horizon=1500)
    usual = sum(rewards(episode(environment, eager)))
    monkeypatch.delattr("assembly_sim.balancing.plans.plans_of")
    free = sum(rewards(episode(environment, eager, options={"cost_factor": 0})))
    engine = environment.unwrapped._lines.episodes.engine
    assert free > usual and sum(rewards(episode(environment, eager))) == free
    environment.reset(options={"cost_factor": 0})
    assert environment.unwrapped._lines.episodes.engine is engine
    assert len(episode(environment, eager, options={"buffer": 30, "crews": 1})) > 1
    assert sum(rewards(episode(environment, eager, options={}))) == usual
    assert "Did you mean 'crews'" in refused(environment.reset, options={"crew": 2})


def test_the_default_partner_is_the_best_tuned_rule():
    from assembly_sim.policies.rules.tuning import tune_rules

    lines = gymnasium.make(REASSIGNMENT, line="pumps", tuning_effort=0.02).unwrapped._lines
    assert lines.partner.rule == tune_rules(lines.episodes.line, 0.02).best


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"line": "markov3"}, "no task can move"),
        ({"line": "pump"}, "Did you mean 'pumps'"),
        ({"line": "gone.yaml"}, "gone.yaml"),
        ({"partner": "best"}, "partner: must be 'tuned' or 'simple'"),
        ({"horizon": 0}, "horizon: must be more than 0"),
    ],
)
def test_a_wrong_keyword_is_named(options, cause):
    assert cause in refused(gymnasium.make, REASSIGNMENT, **options)


def test_the_environments_import_neither_torch_nor_hydra(tmp_path):
    script = f"""
import sys, gymnasium, assembly_sim.envs.both
gymnasium.make_vec("assembly_sim.envs:{MAINTENANCE}", 2, line="markov3").reset()
print({{"torch", "hydra", "omegaconf"}} & set(sys.modules))
"""
    done = python(tmp_path, "-c", script)
    assert done.stdout.strip() == "set()", done.stderr


def test_a_plants_components_are_named_in_its_actions():
    environment = gymnasium.make(
        "AssemblySim/Maintenance-v1", line="two_shifts", partner="simple", horizon=30_000
    )
    assert "maintain weld 2/tips" in environment.unwrapped.action_names
    steps = episode(environment, lambda info: info["action_mask"].argmax())
    assert all(observation in environment.observation_space for observation, _, _ in steps)
    assert sum(rewards(steps)) > 0


def test_a_key_that_changes_no_physics_changes_no_observation_and_no_kpi():
    plain = builtin_line("markov3")
    content = plain.model_dump(mode="json", exclude_none=True)
    practised = parse_line(content | {"practice": [{"service": "all", "level": 3}]})
    seen, found = [], []
    for spec in (plain, practised):
        steps = episode(gymnasium.make(MAINTENANCE, line=spec, horizon=100), eager)
        seen.append([observation for observation, _, _ in steps])
        line = planned_arrays(spec)
        sample = roll_out(make_engine("fast", line, 2), RulePolicy(line, Rule()), keys(2), 0, 100)
        found.append(kpi_columns(kpis(spec, line, sample)))
    assert np.array_equal(*seen) and found[0] == found[1]


def test_a_function_sees_a_plants_machines_components_and_calendar():
    seen = []
    simulation = Simulation("two_shifts", maintenance=seen.append)
    simulation.environment.run(until=6 * 1440)
    (view,) = (view for view in seen if view.calendar.window_left)
    assert (view.time, view.free_crews, *view.calendar) == pytest.approx((7560, 2, 0, 240, 20_160))
    assert [one.name for one in view.machines if one.station == "weld"] == ["weld 1", "weld 2"]
    tips = next(one for one in view.components if one.name == "weld 2/tips")
    assert 50 * 60 < tips.age < 75 * 60 and view.stations[2].status == "closed"
    weld = view.line.stations[2].components[0]
    assert (tips.station, tips.parameters.repair_cost) == ("weld", weld.corrective.cost)
    assert tips.parameters.mean_life == weld.wear.mean_life
    assert "has moved on" in refused(lambda: view.jobs)


def test_the_keywords_that_gymnasium_and_pettingzoo_pass_are_taken():
    for kind in (BothRolesEnv, partial(StationsEnv, partner="simple")):
        assert kind("pumps", render_mode=None).render_mode is None
    lines = gymnasium.make_vec(MAINTENANCE, 2, line="markov3", max_episode_steps=3)
    lines.reset(seed=0)
    ends = [lines.step(lines.action_masks().argmax(axis=1))[3].all() for _ in range(8)]
    assert list(np.flatnonzero(ends)) == [2, 6]  # the step after the last one restarts the line
