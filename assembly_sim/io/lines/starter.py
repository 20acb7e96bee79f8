"""Write a commented line file to start from, which marks the parameters a task table lacks."""

from collections.abc import Mapping
from typing import Any

from assembly_sim.balancing.assignment import Assignment
from assembly_sim.io.yaml_file import inline_yaml
from assembly_sim.model.spec import Line, Task
from assembly_sim.model.station_spec import Station

STARTER = """\
# yaml-language-server: $schema=line.schema.json
# A line file to start from. Figures marked FILL IN are placeholders, scaled to the cycle time
# so that the file runs. Results say nothing about your line until you have replaced them.
version: 1
name: {name}
time_unit: {time_unit}  # of every time that states none, as `45 min` does
part_value: 10  # FILL IN: the margin earned on a good part
crews: 1  # FILL IN: maintenance jobs that can run at once
{models}
reassignment:
  cost: 0.1  # FILL IN: of moving one task of one model to another station
  away_factor: 1.1  # FILL IN: a task takes this many times as long away from its home

# The line runs round the clock, unless you remove the # from a calendar like this one.
# calendar:
#   shifts: [Mon-Fri 06:00-22:00]
#   breaks: [10:00-10:30, 18:00-18:30]
#   windows:
#     - {{when: Sat 06:00-14:00, every: 2 weeks, crews: 1}}
# What the plant does today. With it, results begin with the gain over that.
# practice:
#   - {{service: all, every: 2 weeks, in: window}}

# Shared by all stations. A station's own keys replace these, one by one.
station_defaults:
  buffer: 3  # FILL IN: waiting places after the station
  # machines: 2  # side by side
  # stops: [{{name: jam, mtbf: 2 h, mttr: 2 min}}]
  wear:
    model: weibull  # only its age is known. For wear that the plant measures, see the manual
    shape: 2  # above 1, failures grow likelier with age
    scale: {life}  # FILL IN: the operating time by which about two in three have failed
    slowdown: 0  # at 0.3, a worn-out station would take 30% longer
  preventive:
    time: {service}  # FILL IN: how long a service takes
    cost: 30  # FILL IN
  corrective:
    time: {repair}  # FILL IN: how long the repair of a failure takes
    cost: 150  # FILL IN

# In flow order. Guesses will do for lives and job times if you have records, since
# `python -m assembly_sim.fit log=FILE line_file=THIS_FILE` puts in each station's own.
stations:
{stations}

# `station` is each task's home in the balance. Without it, the balancer picks one.
# FILL IN: which tasks are tied? Any station may be given a task, unless it says where it can be
# done. Add `eligible: [{first}, {first}]` to one that needs a press or a test rig there, or
# give the first and last station that are equipped for it.
tasks:
{tasks}
"""


def starter_text(line: Line, assignments: Mapping[str, Assignment]) -> str:
    """Return a line file with the tasks at their homes, and placeholders for wear and money."""
    cycle = max(assignment.cycle_time for assignment in assignments.values())
    models = f"models: {inline_yaml(line.models)}  # FILL IN: their shares of the parts launched\n"
    return STARTER.format(
        name=inline_yaml(line.name),
        time_unit=inline_yaml(line.time_unit),
        models="" if list(line.models) == ["part"] else models,
        first=inline_yaml(line.stations[0].name),
        life=_two_digits(cycle * 400),
        service=_two_digits(cycle * 10),
        repair=_two_digits(cycle * 40),
        stations="\n".join(f"  - {inline_yaml(_entry_of(station))}" for station in line.stations),
        tasks="\n".join(f"  - {inline_yaml(_at_home(task, assignments))}" for task in line.tasks),
    )


def _two_digits(time: float) -> str:
    """Return the time rounded to two significant digits, written as 1200 and not 1.2e+03."""
    rounded = float(f"{time:.2g}")
    return f"{rounded:.12g}"


def _entry_of(station: Station) -> dict[str, Any]:
    """Return a station's entry in the file: its name, and its machines if it has several."""
    return station.model_dump(include={"name", "machines"}, exclude_defaults=True)


def _at_home(task: Task, assignments: Mapping[str, Assignment]) -> dict[str, Any]:
    """Return a task's entry in the file, with its home station, by model where those differ."""
    homes = {
        model: assignment.homes[task.name]
        for model, assignment in assignments.items()
        if task.name in assignment.homes
    }
    written = task.model_dump(mode="json", exclude_defaults=True)
    if homes:
        distinct = set(homes.values())
        written["station"] = distinct.pop() if len(distinct) == 1 else homes
    return written
