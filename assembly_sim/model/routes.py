"""The ways between two stations, in the Python that both engines run. See also `topology`."""

from assembly_sim.model.parameters import LineArrays, TaskParameters
from assembly_sim.model.records import Rows


def on_one_branch(line: LineArrays, s: int, other: int) -> bool:
    return line.stations[s].branch == line.stations[other].branch


def meeting(line: LineArrays, s: int, other: int) -> int:
    """The first station that the parts of both reach. It is `s` if `other` is upstream of it."""
    while not on_one_branch(line, s, other):
        if line.stations[s].branch > line.stations[other].branch:
            s = line.stations[s].outlet
        else:
            other = line.stations[other].outlet
    return max(s, other)


def steps_between(line: LineArrays, s: int, other: int) -> int:
    """The number of buffers on the way from one station to the other."""
    met = line.stations[meeting(line, s, other)]
    return line.stations[s].to_exit + line.stations[other].to_exit - 2 * met.to_exit


def listed_near(line: LineArrays, s: int, steps: int) -> tuple[int, int]:
    """The first and the last of a range that holds every station within so many steps of s."""
    last = len(line.stations) - 1
    if line.parameters.has_joins:
        return 0, last
    return max(0, s - steps), min(last, s + steps)


def time_at(task: TaskParameters, s: int) -> float:
    return task.time if s == task.home else task.away_time


def open_stations(
    line: LineArrays, task: TaskParameters, t: int, plan: Rows[int]
) -> tuple[int, int]:
    """The first and the last station to which a task may go, in one model's plan.

    Of the stations between the two, it may go to those on its own branch.
    """
    low, high = task.first, task.last
    for link in range(task.links_from, task.links_to):
        other = line.links[link]
        if other < t:
            low = max(low, plan[other])
        else:
            high = min(high, plan[other])
    return low, high
