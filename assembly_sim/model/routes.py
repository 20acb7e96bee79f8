"""The ways between two stations, in the Python that both engines run. See also `topology`."""

from assembly_sim.model.parameters import LineArrays, TaskParameters
from assembly_sim.model.records import Rows


def on_one_branch(line: LineArrays, s: int, second: int) -> bool:
    """Return whether two stations are on the same branch of the line."""
    return line.stations[s].branch == line.stations[second].branch


def first_common_station(line: LineArrays, s: int, second: int) -> int:
    """Return the first station that the parts of both reach: s, if `second` is upstream of it."""
    while not on_one_branch(line, s, second):
        if line.stations[s].branch > line.stations[second].branch:
            s = line.stations[s].outlet
        else:
            second = line.stations[second].outlet
    return max(s, second)


def steps_between(line: LineArrays, s: int, second: int) -> int:
    """Return the number of buffers on the way between two stations."""
    common = line.stations[first_common_station(line, s, second)]
    return line.stations[s].to_exit + line.stations[second].to_exit - 2 * common.to_exit


def station_range_near(line: LineArrays, s: int, steps: int) -> tuple[int, int]:
    """Return the first and last station of a range that holds all within `steps` of station s."""
    last = len(line.stations) - 1
    if line.parameters.has_joins:
        return 0, last
    return max(0, s - steps), min(last, s + steps)


def time_at(task: TaskParameters, s: int) -> float:
    """Return the time that a task takes at station s, which may differ away from its home."""
    return task.time if s == task.home else task.away_time


def open_stations(
    line: LineArrays, task: TaskParameters, t: int, plan: Rows[int]
) -> tuple[int, int]:
    """Return the first and last station to which task t may go, given its model's `plan`.

    Of the stations between the two, it may go to those on its own branch.
    """
    low, high = task.first, task.last
    for link in range(task.links_from, task.links_to):
        neighbour = line.links[link]
        if neighbour < t:
            low = max(low, plan[neighbour])
        else:
            high = min(high, plan[neighbour])
    return low, high
