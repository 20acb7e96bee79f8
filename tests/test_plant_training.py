"""What the agents are shown and taught on a plant's line whose lives are short."""

import numpy as np
import pytest

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.envs.episodes import Episodes
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.sim.engines.worn_start import WornStart
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import train_settings

FORTNIGHT = 14 * 24 * 60
CALENDAR = {"shifts": ["Mon-Fri"], "windows": [{"when": "Sat", "every": "2 weeks", "crews": 3}]}


def plant(wear=(), **keys):
    station = {
        "time": 1,
        "wear": {"levels": 4, "life": 300, **dict(wear)},
        "preventive": {"time": 5},
        "corrective": {"time": 20},
    }
    return parse_line({"stations": 2, "station_defaults": station, **keys})


@pytest.mark.parametrize(
    "learner, options", [("dqn", {}), ("reinforce", {"learner.episode_decisions": 16})]
)
def test_training_meets_every_part_of_a_calendar_that_outlasts_an_episode(learner, options):
    line = home_arrays(plant(calendar=CALENDAR))
    settings = train_settings("maintenance", learner, options)
    trainer = Trainer(line, settings, RulePolicy(line, Rule(levels=(2, 2))))
    assert trainer.episode_time < FORTNIGHT / 5
    met = set()
    for _ in range(40):
        met |= set(trainer.engine.arrays().floor["segment"].tolist())
        trainer.take_step()
    assert met == set(range(len(line.segments)))
    trainer.restart(np.ones(trainer.lines, bool))
    assert trainer.ends - trainer.totals.time == pytest.approx(trainer.episode_time)


def test_a_start_at_any_date_has_that_dates_crews_and_the_same_past_on_either_engine():
    line = home_arrays(plant(calendar=CALENDAR))
    rule, keys = RulePolicy(line, Rule(intervals=(200.0, 200.0))), keys_for(0, Use.TEST, range(40))

    def started(name, any_date):
        engine = make_engine(name, line, len(keys))
        WornStart(engine, rule.wear_limits(line), any_date).start(keys)
        return engine

    monday, fast, simpy = started("fast", False), started("fast", True), started("simpy", True)
    state, dates = fast.arrays(), fast.totals().time
    assert 0 < dates.min() < 0.2 * FORTNIGHT and 0.8 * FORTNIGHT < dates.max() < FORTNIGHT
    assert np.array_equal(state.floor["free_crews"], line.segments["crews"][state.floor["segment"]])
    assert 3 in state.floor["free_crews"]
    last_jobs = state.reached[:, :, 0] - state.floor["now"][:, None]
    assert np.array_equal(last_jobs, monday.arrays().reached[:, :, 0])
    for engine in (fast, simpy):
        engine.stop_at(dates + 300)
        rule.run(engine)
    assert np.array_equal(fast.totals().profit, simpy.totals().profit)
    assert 250 < fast.totals().profit.max() <= 300


def test_an_environments_default_episode_holds_the_whole_calendar():
    assert Episodes(plant(calendar=CALENDAR), 1, None, "fast").horizon == FORTNIGHT
    assert Episodes(plant(), 1, None, "fast").horizon == pytest.approx(1500)
