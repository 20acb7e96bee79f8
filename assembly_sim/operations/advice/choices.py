"""The engines' actions in station and task names."""

from collections.abc import Iterator
from dataclasses import dataclass

from assembly_sim.model.actions import (
    GO_BALANCE,
    GO_HOME,
    KEEP,
    WAIT,
    plan_count,
    variant_of,
)
from assembly_sim.model.activities import ACTIVITY_NAMES
from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import VARIANT_NAMES
from assembly_sim.sim.core.dynamics.state import State

VERBS = {"inspection": "inspect"}


@dataclass(frozen=True)
class Move:
    model: str
    task: str
    source: str
    target: str


@dataclass(frozen=True)
class ActionOption:
    action: str
    """wait or a kind of job; keep, home, balance, move, or a plan such as cover."""
    station: str | None
    text: str
    moves: tuple[Move, ...] = ()
    cost: float | None = None
    """The profit that it is expected to lose against the best choice, where that is known."""
    component: str | None = None
    """Of a job, where that is not the whole station: `weld 2/tips`."""
    worth: float | None = None
    """With `price`, of a planned job, where the run's best rule has prices."""
    price: float | None = None
    reason: str | None = None
    """Of a job of today's practice that binds the policy, why it does."""

    def move_lines(self) -> Iterator[str]:
        """A line for each task and its way, with the models that it concerns."""
        ways: dict[tuple[str, str, str], list[str]] = {}
        for move in self.moves:
            ways.setdefault((move.task, move.source, move.target), []).append(move.model)
        for (task, source, target), models in ways.items():
            yield f"Move {task} from {source} to {target} ({', '.join(models)})"


def times(stretch: float) -> str:
    """Return in words the factor by which an interval may be stretched."""
    return "twice" if stretch == 2 else f"{stretch:g} times"


def job_choice(spec: Line, line: LineArrays, crew_free: bool, action: int) -> ActionOption:
    if action == WAIT:
        return ActionOption(
            "wait", None, f"wait: {'start no job now' if crew_free else 'no crew is free'}"
        )
    kind = ACTIVITY_NAMES[line.jobs["kind"][action]]
    one = members_of(spec)[line.jobs["component"][action]]
    component = None if one.name == one.station_name else one.name
    return ActionOption(
        kind, one.station_name, f"{VERBS.get(kind, kind)} {one.name}", component=component
    )


def plan_choice(
    spec: Line, line: LineArrays, before: State, after: State, action: int
) -> ActionOption:
    """`after` is `before` with the action carried out."""
    if action == KEEP:
        return ActionOption("keep", None, "keep the present plan")
    moves = tuple(_moves(spec, before, after))
    if action >= plan_count(line):
        one = moves[0]
        return ActionOption(
            "move", one.target, f"move {one.task} of {one.model} to {one.target}", moves
        )
    count = f"{len(moves)} move" + "s" * (len(moves) != 1)
    if action == GO_HOME:
        return ActionOption("home", None, f"go back to the home plan, {count}", moves)
    if action == GO_BALANCE:
        return ActionOption("balance", None, f"go to the best balance, {count}", moves)
    variant, s = variant_of(line, action)
    name, station = VARIANT_NAMES[variant], spec.stations[s].name
    return ActionOption(name, station, f"{name} {station}, {count}", moves)


def _moves(spec: Line, before: State, after: State) -> Iterator[Move]:
    for m, model in enumerate(spec.models):
        for t, task in enumerate(graph_of(spec, model).names):
            source, target = before.plan[m][t], after.plan[m][t]
            if source != target:
                yield Move(model, task, spec.stations[source].name, spec.stations[target].name)
