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
    """A Move takes a task of one model from the station `source` to the station `target`."""

    model: str
    task: str
    source: str
    target: str


@dataclass(frozen=True)
class Choice:
    """A Choice is one thing that maintenance or reassignment could do now."""

    action: str
    """The kind of action: wait or a job; keep, home, balance, move, or a plan such as cover."""
    station: str | None
    text: str
    moves: tuple[Move, ...] = ()
    cost: float | None = None
    """The profit that the option is expected to lose against the best, where that is known."""
    component: str | None = None
    """The component that a job is for, where that is not the whole station: `weld 2/tips`."""
    worth: float | None = None
    """What a planned job saves if it is done now, where the run's best rule has prices."""
    price: float | None = None
    """What a planned job costs now, lost output included, where the best rule has prices."""
    reason: str | None = None
    """Why the policy may not put the job off, if it is one of today's practice that binds it."""

    def move_lines(self) -> Iterator[str]:
        """Yield a line of text for each move of a task, with the models that it concerns."""
        models_by_move: dict[tuple[str, str, str], list[str]] = {}
        for move in self.moves:
            models_by_move.setdefault((move.task, move.source, move.target), []).append(move.model)
        for (task, source, target), models in models_by_move.items():
            yield f"Move {task} from {source} to {target} ({', '.join(models)})"


def stretch_in_words(stretch: float) -> str:
    """Return in words the factor by which an interval may be stretched."""
    return "twice" if stretch == 2 else f"{stretch:g} times"


def job_choice(spec: Line, line: LineArrays, crew_free: bool, action: int) -> Choice:
    """Return maintenance's action, which is a job or waiting, in the line's names."""
    if action == WAIT:
        text = "wait: start no job now" if crew_free else "wait: no crew is free"
        return Choice("wait", None, text)
    kind = ACTIVITY_NAMES[line.jobs["kind"][action]]
    member = members_of(spec)[line.jobs["component"][action]]
    component = None if member.name == member.station_name else member.name
    text = f"{VERBS.get(kind, kind)} {member.name}"
    return Choice(kind, member.station_name, text, component=component)


def plan_choice(spec: Line, line: LineArrays, before: State, after: State, action: int) -> Choice:
    """Return reassignment's action in the line's names. It turns `before` into `after`."""
    if action == KEEP:
        return Choice("keep", None, "keep the present plan")
    moves = tuple(_moves_between(spec, before, after))
    if action >= plan_count(line):
        move = moves[0]
        text = f"move {move.task} of {move.model} to {move.target}"
        return Choice("move", move.target, text, moves)
    count = "1 move" if len(moves) == 1 else f"{len(moves)} moves"
    if action == GO_HOME:
        return Choice("home", None, f"go back to the home plan, {count}", moves)
    if action == GO_BALANCE:
        return Choice("balance", None, f"go to the best balance, {count}", moves)
    variant, s = variant_of(line, action)
    name, station = VARIANT_NAMES[variant], spec.stations[s].name
    return Choice(name, station, f"{name} {station}, {count}", moves)


def _moves_between(spec: Line, before: State, after: State) -> Iterator[Move]:
    """Yield a move for each task of each model whose station differs between the two states."""
    for m, model in enumerate(spec.models):
        for t, task in enumerate(graph_of(spec, model).names):
            source, target = before.plan[m][t], after.plan[m][t]
            if source != target:
                yield Move(model, task, spec.stations[source].name, spec.stations[target].name)
