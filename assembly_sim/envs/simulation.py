"""One line as a SimPy model, to which users add processes of their own."""

from numbers import Real
from typing import Any

import numpy as np
import simpy
from pydantic import Field

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.envs.functions import Decider, FunctionPolicy, deciders_of
from assembly_sim.envs.line_view import LineView
from assembly_sim.io.lines.line_file import LineSource, line_from
from assembly_sim.model.members import machine_names
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.dynamics.draws import LONGEST
from assembly_sim.sim.core.dynamics.maintenance import close_decision
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.work import delay
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.sim.engines.simpy_engine import SimPyEngine
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.settings import Settings, validated


class _Options(Settings):
    seed: int = Field(ge=0, lt=2**63, strict=True)


class Simulation:
    """A Simulation runs a new, empty line in `environment`, a SimPy environment in its time unit.

    The functions are as for `evaluate_policy`; a role without one does the least that is allowed.
    A copy has the line and its future, but not the processes that you added.
    """

    def __init__(
        self,
        line: LineSource,
        *,
        maintenance: Decider | None = None,
        reassignment: Decider | None = None,
        seed: int = 0,
    ) -> None:
        self._spec = line_from(line)
        options = validated(_Options, {"seed": seed})
        deciders = deciders_of(maintenance, reassignment)
        arrays = planned_arrays(self._spec)
        self._policy = FunctionPolicy(self._spec, arrays, deciders, RulePolicy(arrays, Rule()))
        self._engine = SimPyEngine(arrays, 1)
        self._engine.reset(keys_for(options.seed, Use.TEST, range(1)))
        self._attach()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._attach()

    @property
    def environment(self) -> simpy.Environment:
        return self._line.clock

    @property
    def profit(self) -> float:
        """The profit so far."""
        return float(self._engine.totals().profit[0])

    @property
    def good_parts(self) -> int:
        """The number of good parts made so far."""
        return self._line.floor.ledger.good

    def view(self) -> LineView:
        """Return what the plant knows now. No action is legal, since this is no decision."""
        no_actions = np.empty((1, 0), bool)
        return next(self._policy.viewer.views(self._engine, np.array([0]), (), no_actions))

    def delay(self, station: str, time: float) -> bool:
        """Move the end of the station's operation, changeover, stop or job by `time`.

        Where it has several machines, name one, as in `weld 2`. A negative time brings it forward,
        at most to now. Returns whether one was under way. Raises InputError for an unknown name, or
        a time that is not finite.
        """
        names = machine_names(self._spec)
        line = self._line.line
        if station not in names:
            raise InputError(
                f"delay: unknown station {station!r}. {suggestion(str(station), names)}"
            )
        if not isinstance(time, Real) or not abs(time) <= LONGEST * line.parameters.quantum:
            raise InputError(
                f"delay: give a finite time in {self._spec.time_unit} (found {time!r})"
            )
        machine = names.index(station)
        delayed = delay(line, self._line.state, machine, self._engine.quanta(float(time)))
        self._line.follow_state()
        return delayed

    def _attach(self) -> None:
        """Make the engine's SimPy line call `_decide` at decisions, and follow its state."""
        self._line = self._engine.replications[0]
        self._line.decide = self._decide
        self._line.follow_state()

    def _decide(self) -> None:
        """Carry out one decision: maintenance first, then reassignment."""
        engine = self._engine
        line, state = self._line.line, self._line.state
        engine.maintain(self._policy.jobs(engine))
        change_plan(line, state, int(self._policy.plans(engine)[0]))
        close_decision(line, state)
