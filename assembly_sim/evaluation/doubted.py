"""The components that keep today's practice, because the simulation is unlike their log."""

from typing import cast

from assembly_sim.evaluation.bench import Bench
from assembly_sim.evaluation.log_check import WHOLE_LINE, has_log, log_check
from assembly_sim.evaluation.protocol import default_protocol
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.runs.results import LogCheck, Scores, disagreements
from assembly_sim.model.figures import LineArrays
from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line


def doubted_types(spec: Line, line: LineArrays, settings: SimulationSettings) -> list[int]:
    """Check the line against its log, and return the types of component that fail the check."""
    if not has_log(spec):
        return []
    return failing_types(spec, log_check(Bench(spec, line, settings, default_protocol(line))))


def failing_types(spec: Line, checks: list[LogCheck]) -> list[int]:
    """Return the types that fail these checks. If the whole line fails, every logged one does."""
    names = {name for name, *_ in disagreements(cast(Scores, {"log_check": checks}))}
    return [
        member.type
        for member in types_of(spec)
        if member.spec.logged and names & {member.type_name, WHOLE_LINE}
    ]
