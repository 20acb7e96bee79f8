import copy
import logging
from dataclasses import replace

import numpy as np
import pytest
import torch

from assembly_sim.agents import targets
from assembly_sim.agents.agent import STALLED_AFTER, DivergedError, best_actions
from assembly_sim.agents.dqn import DQN
from assembly_sim.agents.local import FIRST_KIND
from assembly_sim.agents.networks import make_network
from assembly_sim.agents.reinforce import Reinforce
from assembly_sim.agents.replay import Replay, Step, Transitions
from assembly_sim.agents.shape import Shape, UnitGraph
from assembly_sim.training.settings import train_settings

GRAPH = UnitGraph(np.arange(3), np.arange(3), np.arange(3) - np.c_[:3], np.eye(3), kinds=(0,))
SHAPE = Shape(width=8, actions=4, units=3, unit_width=2, control_count=1, graph=GRAPH)
STREAMS = 16


def settings(learner="dqn", **changes):
    overrides = {f"learner.{key}": value for key, value in changes.items()}
    return train_settings(learner=learner, overrides=overrides).learner


def random_step(rng, last=False):
    legal = rng.random((STREAMS, 4)) < 0.5
    legal[np.arange(STREAMS), rng.integers(4, size=STREAMS)] = True
    rows, controls = rng.normal(size=(STREAMS, 8)), rng.normal(size=(STREAMS, 3, 1))
    actions = (legal * (1 + rng.random(legal.shape))).argmax(axis=1)
    rest = rng.normal(size=STREAMS), rng.random(STREAMS), controls, np.full(STREAMS, last)
    return Step(rows.astype(np.float32), legal, actions, *rest, rng.random(STREAMS) < 0.1)


def experienced(agent):
    rng = np.random.default_rng(0)
    for step in range(30):
        agent.remember(random_step(rng, last=step == 29))
    return agent


def test_double_dqn_targets_equal_those_worked_out_on_paper():
    online = torch.tensor([[1.0, 9, 3], [5, 4, 0]])
    target = torch.tensor([[10.0, 20, 30], [-2, 50, 60]])
    legal = torch.tensor([[True, False, True], [True, True, True]])
    rewards, discounts = torch.tensor([1.0, 2]), torch.tensor([0.5, 0.25])
    # Row 0 may not take the 9, so takes the 3, worth 30. Row 1 takes the 5, worth -2.
    assert targets.q_targets(rewards, discounts, online, target, legal).tolist() == [16, 1.5]
    assert targets.q_targets(rewards, discounts, target, target, legal).tolist() == [16, 17]
    assert targets.q_targets(rewards, 0 * discounts, online, target, legal).tolist() == [1, 2]


def test_disobedience_is_the_lead_of_the_best_legal_action_over_the_advised_one():
    scores = torch.tensor([[1.0, 9, 3], [5, 4, 0], [7, 1, 1]])
    legal = torch.tensor([[True, False, True], [True, True, True], [True, True, True]])
    advised = torch.tensor([[1.0, 0, 0], [1, 0, 0], [0, 0, 0]])
    # Row 0 lacks 2, row 1 obeys, and row 2 has no advice.
    assert targets.imitation_loss(scores, legal, advised).item() == pytest.approx(2 / 3)


def test_soft_update_equals_the_one_worked_out_on_paper():
    target, counter = torch.tensor([4.0, -8]), torch.tensor(1)
    targets.soft_update([target, counter], [torch.tensor([8.0, 0]), torch.tensor(7)], tau=0.25)
    assert (target.tolist(), counter.item()) == ([5, -6], 7)


def test_rewards_to_go_equal_those_worked_out_on_paper():
    rewards, discounts = torch.tensor([[1.0], [2], [4]]), torch.tensor([[0.5], [0.25], [0.9]])
    assert targets.rewards_to_go(rewards, discounts).flatten().tolist() == [2.5, 3, 4]
    assert targets.normalised(torch.tensor([1.0, 2, 3])).tolist() == pytest.approx([-1, 0, 1])


def test_the_target_network_moves_by_tau_at_its_frequency():
    agent = experienced(DQN(SHAPE, settings(tau=0.25, target_update_every=2), STREAMS, 0))
    start = copy.deepcopy(agent.target.state_dict())
    agent.learn(0)
    torch.testing.assert_close(agent.target.state_dict(), start, rtol=0, atol=0)
    agent.learn(0)
    online = agent.network.state_dict()
    expected = {name: 0.75 * start[name] + 0.25 * online[name] for name in start}
    torch.testing.assert_close(agent.target.state_dict(), expected)
    assert all(not torch.equal(online[name], start[name]) for name in start)


def test_no_illegal_action_is_bootstrapped_from():
    agent = experienced(DQN(SHAPE, settings("classic"), STREAMS, 0))
    batch = agent.sample()
    batch = batch._replace(next_legal=torch.tensor([True, True, False, True]).expand(128, 4))
    before = agent.targets(batch)
    with torch.no_grad():
        for network in (agent.network, agent.target):
            network.head.bias[2] = 1e6
    assert torch.equal(agent.targets(batch), before)


@pytest.mark.parametrize(
    "kind, learner", [(DQN, "dqn"), (DQN, "classic"), (Reinforce, "reinforce")]
)
def test_only_legal_actions_are_chosen_and_all_of_them_explored(kind, learner):
    agent, rng = kind(SHAPE, settings(learner), STREAMS, 0), np.random.default_rng(1)
    for progress in np.linspace(0, 1, 100):
        step = random_step(rng)
        assert step.legal[np.arange(STREAMS), agent.act(step.rows, step.legal, progress)].all()
    rows, legal = np.zeros((500, 8), np.float32), np.tile([True, False, True, True], (500, 1))
    assert set(agent.act(rows, legal, 0)) == {0, 2, 3}


def test_dawdlers_mostly_wait_in_the_first_half_of_training_and_count_as_exploring():
    never = {"start": 0, "end": 0, "share": 1}
    agent = DQN(SHAPE, settings(epsilon=never, dawdlers=0.25), 4000, 0)
    with torch.no_grad():
        agent.network.head.bias[FIRST_KIND] = 100  # so that waiting is never best
    rows, legal = np.zeros((4000, 8), np.float32), np.ones((4000, 4), bool)
    waits = agent.act(rows, legal, 0.4) == 0
    assert waits[:1000].mean() == pytest.approx(0.7, abs=0.05) and not waits[1000:].any()
    assert np.array_equal(agent.explored, waits)
    assert agent.act(rows, legal, 0.6).all()


def test_replay_equals_a_naive_sum_when_streams_end_at_different_times():
    rng, n_steps = np.random.default_rng(2), 3
    replay, history = Replay(SHAPE, STREAMS, 20, n_steps), []
    for number in range(47):  # wraps twice
        step = random_step(rng)._replace(last=rng.random(STREAMS) < 0.2)
        step.rows[:, 0], step.rows[:, 1] = number, np.arange(STREAMS)
        history.append(step)
        replay.add(step)
    lengths = set()
    for drawn in map(Transitions._make, zip(*replay.sample(500, rng), strict=True)):
        first, stream = drawn.rows[:2].astype(int)
        assert first >= 27 and not history[first].last[stream]
        total, controls, discount, end = 0, 0, 1, first
        while end < first + n_steps and not history[end].last[stream]:
            if end > first and history[end].explored[stream]:
                break
            total += discount * history[end].rewards[stream]
            controls += discount * history[end].controls[stream]
            discount *= history[end].discounts[stream]
            end += 1
        lengths.add(end - first)
        assert drawn.actions == history[first].actions[stream]
        assert (drawn.returns, drawn.discounts) == pytest.approx((total, discount), abs=1e-5)
        assert drawn.controls == pytest.approx(controls, abs=1e-5)
        assert np.array_equal(drawn.next_rows, history[end].rows[stream])
        assert np.array_equal(drawn.next_legal, history[end].legal[stream])
    assert lengths == {1, 2, 3}


def test_weights_start_with_the_variance_of_he():
    wide = settings("classic", **{"network.hidden": [400, 300]}).network
    layer = make_network(SHAPE, wide, torch.Generator().manual_seed(0)).layers[2]
    assert layer.weight.var().item() == pytest.approx(2 / 400, rel=0.02)


@pytest.mark.parametrize(
    "kind, learner, changes",
    [
        (DQN, "dqn", {"batch_size": 32, "n_steps": 1}),
        (DQN, "dqn", {"batch_size": 32, "n_steps": 1, "double": True, "optimizer": "adam"}),
        (DQN, "classic", {"optimizer": "sgd", "lr": 0.05, "network.activation": "tanh"}),
        (DQN, "classic", {"lr": 0.01, "network.norm": "batch", "network.activation": "sigmoid"}),
        (DQN, "classic", {"lr": 0.01, "network.norm": "layer", "network.activation": "leaky_relu"}),
        (DQN, "dqn", {"batch_size": 32, "n_steps": 1, "network.kind": "shared"}),
        (Reinforce, "reinforce", {}),
    ],
)
def test_learns_to_pick_the_marked_unit(kind, learner, changes):
    agent, rng = kind(SHAPE, settings(learner, **changes), STREAMS, 0), np.random.default_rng(3)
    for number in range(250):
        step, marked = random_step(rng, last=number % 5 == 4), rng.integers(3, size=STREAMS)
        rows, legal = np.eye(8, dtype=np.float32)[2 * marked], np.ones((STREAMS, 4), bool)
        actions = agent.act(rows, legal, number / 500)
        rewards = 1.0 * (actions == 1 + marked)
        agent.remember(
            Step(
                rows,
                legal,
                actions,
                rewards,
                0 * rewards,
                0 * step.controls,
                step.last,
                agent.explored,
            )
        )
        agent.learn(number / 500)
    assert np.array_equal(best_actions(agent.network, SHAPE, rows, legal), 1 + marked)


@pytest.mark.parametrize("kind, learner", [(DQN, "dqn"), (Reinforce, "reinforce")])
def test_a_loaded_agent_learns_on_as_the_saved_one_does(kind, learner, tmp_path):
    agent = experienced(kind(SHAPE, settings(learner), STREAMS, 0))
    agent.learn(0)
    torch.save(experienced(agent).state_dict(), tmp_path / "agent.pt")
    loaded = kind(SHAPE, settings(learner), STREAMS, 1)
    loaded.load_state_dict(torch.load(tmp_path / "agent.pt", weights_only=True))
    for one in (agent, loaded):
        one.learn(0.5)
    assert loaded.updates == 2
    torch.testing.assert_close(
        loaded.network.state_dict(), agent.network.state_dict(), rtol=0, atol=0
    )


def test_a_loss_that_is_not_finite_stops_learning_before_the_weights_change():
    agent = experienced(DQN(SHAPE, settings(), STREAMS, 0))
    agent.replay.ring.rewards[:] = np.inf
    with pytest.raises(DivergedError, match="no longer finite at update 1"):
        agent.learn(0)
    assert all(parameter.isfinite().all() for parameter in agent.parameters)


def test_gradients_that_stay_zero_are_warned_of_once(caplog):
    agent = DQN(SHAPE, settings(), STREAMS, 0)
    with caplog.at_level(logging.WARNING):
        for _ in range(STALLED_AFTER + 5):
            agent.descend(0 * agent.parameters[0].sum(), 0)
    assert caplog.text.count("gradients have been zero") == 1


def test_advice_decides_between_close_actions_and_yields_to_a_better_one():
    shape = replace(SHAPE, width=12, notes=1)
    rows, legal = (
        np.tile(np.eye(12, dtype=np.float32)[10], (STREAMS, 1)),
        np.ones((STREAMS, 4), bool),
    )

    def choice(reward_of_action_3):
        always = {"start": 1, "end": 1, "share": 1}
        agent = DQN(shape, settings(batch_size=32, n_steps=1, epsilon=always), STREAMS, 0)
        rng = np.random.default_rng(3)
        for number in range(150):
            actions = agent.act(rows, legal, 1)
            rewards, step = reward_of_action_3 * (actions == 3), random_step(rng)
            step = step._replace(rows=rows, legal=legal, actions=actions, rewards=rewards)
            agent.remember(step._replace(discounts=0 * rewards))
            agent.learn(number / 150)
        return best_actions(agent.network, shape, rows, legal, margin=0.2)[0]

    assert (choice(0.1), choice(0.3)) == (2, 3)


def test_centring_comes_to_charge_by_elapsed_time():
    """Charged evenly, these would end as -3 and 3."""
    values, decays = torch.tensor([1.0, 7]), torch.tensor([0.001, 0.003])
    agent = DQN(SHAPE, settings(), STREAMS, 0)
    centred = [agent.centred(values, decays).tolist() for _ in range(2000)]
    assert np.allclose(np.sum(centred, axis=1), 0, atol=1e-5)
    assert centred[-1] == pytest.approx([-1, 1], abs=1e-3)


def test_centring_is_stable_where_a_few_steps_take_nearly_all_the_time():
    """Value iteration on a ring of five states, of which only the first takes any time."""
    decays, rewards = torch.tensor([0.01, 0, 0, 0, 0]), torch.tensor([1.0, 0, -2, 0, 0])
    agent, values, drawn = DQN(SHAPE, settings(), STREAMS, 0), torch.zeros(5), [0, 1, 1, 2, 3, 4]
    for _ in range(6000):
        centred = agent.centred((rewards + (1 - decays) * values.roll(-1))[drawn], decays[drawn])
        values[drawn] += 0.1 * (centred - values[drawn])
    assert (values[1:] - values[1]).tolist() == pytest.approx([0, 0, 2, 2], abs=0.01)
