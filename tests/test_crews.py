"""Trades and routines in a line file, and how `improve` judges the crews by them."""

from pathlib import Path

import numpy as np
import pytest
from inputs import refused

from assembly_sim.evaluation.remedies.catalogue import remedies_of
from assembly_sim.evaluation.remedies.crew_load import crew_loads, objection_to_fewer
from assembly_sim.io.lines.line_file import line_in, load_line, save_line
from assembly_sim.model.segments import segments_of

LINE = """time_unit: h
crews: {mechanic: 2, electrician: 1}
calendar:
  shifts: [Mon-Fri 06:00-14:00, {when: Mon, Tue 14:00-22:00, crews: {mechanic: 1}}]
  windows: [{when: Sat 06:00-10:00, crews: {electrician: 2}}]
routines:
  - {name: round, machine: all, every: 1 week, time: 30 min, trade: mechanic}
  - {name: test, machine: P-2, every: 3 months, time: 2 h, trade: electrician, people: 2}
stations:
  - name: press
    time: 1
    machines: 2
    asset: [P-1, P-2]
    wear: {levels: 3, life: 400}
    corrective: {time: 4, trade: mechanic, people: 2}
"""
REPAIRS_AN_HOUR = np.array([0, 0, 0, 1, 1, 0, 0, 0, 0]) / 168


def line(text=LINE):
    return line_in(text, Path("line.yaml"))


def test_the_simulation_pools_the_trades_and_the_file_keeps_them(tmp_path):
    spec = line()
    assert segments_of(spec)["crews"][:4].tolist() == [0, 3, 1, 0]
    assert spec.routines[1].every == 365.25 * 24 / 4
    save_line(spec, tmp_path / "saved.yaml")
    assert load_line(tmp_path / "saved.yaml") == spec


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("4, trade: mechanic", "4, trade: mech", "line 15: station 'press': corrective.trade: unk"),
        ("mechanic, people: 2", "mechanic, people: 3", "at most 2 are ever on duty"),
        ("{electrician: 2}", "2", "line 5: calendar.windows.0.crews: the line has trades"),
        ("{mechanic: 1}", "{Mechanic: 1}", "line 4: calendar.shifts.1.crews: 'Mechanic' is also"),
        ("machine: P-2", "machine: P-3", "line 8: routine 'test': machine: unknown machine 'P-3'"),
        ("name: test", "name: Round", "line 8: routine 'Round': name: 'Round' is listed twice"),
        ("every: 1 week, ", "", "line 7: routine 'round': every: is missing"),
        ("30 min", "200", "line 7: routine 'round': time: must be shorter than `every`"),
        ("mechanic: 2,", "mechanic: two,", "line 2: crews.mechanic: must be a whole number"),
    ],
)
def test_a_bad_trade_or_routine_is_refused_in_one_line_with_its_place(old, new, said):
    message = refused(line, LINE.replace(old, new))
    assert said in message and "\n" not in message


def test_the_crews_hours_count_jobs_routines_and_other_work():
    everyone, mechanics, electricians = crew_loads(line(LINE + "other_work: 9"), REPAIRS_AN_HOUR)
    tests = 4 * 7 / (365.25 / 4)
    assert list(everyone.values())[1:] == pytest.approx([144, 16, 1 + tests, 9])
    assert list(mechanics.values())[1:] == pytest.approx([96, 16, 1, 0])
    assert list(electricians.values())[1:] == pytest.approx([48, 0, tests, 0])


@pytest.mark.parametrize(
    ("other_work", "objection"),
    [("", "unknown"), ("other_work: 0", None), ("other_work: 40", None), ("other_work: 90", "95%")],
)
def test_a_crew_is_spared_only_if_the_rest_can_do_all_the_work(other_work, objection):
    spec = line(LINE.replace("mechanic, people: 2", "mechanic") + other_work)
    (fewer,) = (remedy for remedy in remedies_of(spec) if remedy.text.endswith("less"))
    assert fewer.line.crews == {"mechanic": 1, "electrician": 1}
    found = objection_to_fewer(spec, fewer.line, REPAIRS_AN_HOUR)
    assert objection in found if objection else found is None
