"""What a run's policy would do now, in the line's own names."""

import os
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from assembly_sim.agents.agent import score
from assembly_sim.io.runs.results import LEARNED
from assembly_sim.io.states.state_file import StateFile, read_state
from assembly_sim.io.tables.table import some
from assembly_sim.model.activities import ACTIVITY_NAMES, REPAIR, is_down
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.members import members_of
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import plain_row
from assembly_sim.operations.advice.choices import ActionOption, job_choice, plan_choice, times
from assembly_sim.operations.advice.from_file import assumptions, engine_at
from assembly_sim.operations.advice.to_file import STATUSES
from assembly_sim.policies.features.views import ROLES, Role
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.policies.rules.policy import RulePolicy, stretches_of
from assembly_sim.sim.core.decisions.deadlines import (
    AS_TODAY,
    binding_since,
    due_by_wear,
    last_begun,
)
from assembly_sim.sim.core.dynamics.maintenance import close_decision
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.engines.simpy_engine import SimPyEngine
from assembly_sim.training.devices import torch_threads
from assembly_sim.training.roles import LearnedPolicy
from assembly_sim.training.trained import Trained

NEXT_BEST = 3


@dataclass(frozen=True)
class Decision:
    """Each role's choices, best first. There are none for reassignment where no task can move."""

    maintenance: tuple[ActionOption, ...]
    reassignment: tuple[ActionOption, ...]


@dataclass(frozen=True)
class Recommendation:
    """`print` it for the advice in words."""

    decisions: tuple[Decision, ...]
    """One, and another for as long as a job starts and a further crew is free."""
    notes: tuple[str, ...]
    policy: str = LEARNED
    """Whose advice it is: `learned`, or a rule's name."""

    @property
    def maintenance(self) -> ActionOption:
        """What the first free crew should do."""
        return self.decisions[0].maintenance[0]

    @property
    def reassignment(self) -> ActionOption | None:
        """The change of plan that goes with it."""
        return next(iter(self.decisions[0].reassignment), None)

    def to_dict(self) -> dict[str, Any]:
        """As plain data, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        whose = "the agents" if self.policy == LEARNED else f"the rule {self.policy}"
        lines = []
        for number, decision in enumerate(self.decisions):
            lines += ["", "Then, since another crew is free:"] if number else []
            lines += _in_words("Maintenance", decision.maintenance)
            lines += _in_words("Tasks", decision.reassignment)
        return "\n".join([*lines, "", f"This follows {whose}.", *self.notes])


def recommend(
    trained: Trained, state: str | os.PathLike[str] | Mapping[str, Any]
) -> Recommendation:
    """For a state file, or a mapping laid out like one. Raises InputError if it is impossible."""
    file = read_state(state, trained.spec)
    engine = engine_at(trained, file)
    policy, decisions = trained.policy(engine.line), []
    with torch_threads(trained.settings.train.torch_threads):
        while engine.at_decision()[0]:
            decisions.append(_decide(trained, policy, engine))
    notes = [*file.notes, *assumptions(engine.line, trained.spec, file.now)]
    notes += [*_about_choices(trained, decisions), *_overdue(trained, file, decisions)]
    notes += _about_practice(trained, engine)
    return Recommendation(tuple(decisions), tuple(notes), trained.name)


def _decide(trained: Trained, policy: LearnedPolicy, engine: SimPyEngine) -> Decision:
    """Makes one decision and carries it out, without letting time pass."""
    spec, line, state = trained.spec, engine.plain_line, engine.replications[0].state
    ranked = partial(_ranked, policy, engine, trained.settings.learner.method == "dqn")
    quotes = RulePolicy(engine.line, trained.baselines.best).quotes(engine)
    worths, prices = (one[0] for one in quotes)

    stretches = stretches_of(engine.line, trained.baselines.best)
    reasons = _binding_reasons(trained, engine) if state.floor.free_crews else {}

    def quoted(action: int) -> ActionOption:
        choice = job_choice(spec, engine.line, state.floor.free_crews > 0, action)
        choice = replace(choice, reason=reasons.get(action))
        if np.isnan(worths[action]):
            return choice
        return replace(choice, worth=float(worths[action]), price=float(prices[action]))

    job, jobs = ranked("maintenance", quoted)
    is_free = state.floor.free_crews and not reasons and engine.line.jobs["kind"][job] != REPAIR
    if len(jobs) == 1 and is_free:
        worths = np.where(stretches[engine.line.jobs["component"]] == AS_TODAY, np.nan, worths)
        nearest = np.argsort(-(worths / np.maximum(prices, 1e-300)))[: 1 + NEXT_BEST]
        jobs += tuple(quoted(int(j)) for j in nearest if j != job and worths[j] > 0)[:NEXT_BEST]
    engine.maintain(np.array([job]))

    def tried(action: int) -> ActionOption:
        after = deepcopy(state)
        change_plan(line, after, action)
        return plan_choice(spec, line, state, after, action)

    plan, plans = ranked("reassignment", tried)
    change_plan(line, state, plan)
    close_decision(line, state)
    return Decision(jobs, plans if can_reassign(engine.line) else ())


def _binding_reasons(trained: Trained, engine: SimPyEngine) -> dict[int, str]:
    """Return, for each job that the policy may not put off now, the reason."""
    line, known, rule = engine.plain_line, plain_row(engine.known(), 0), trained.baselines.best
    stretches, reasons = stretches_of(engine.line, rule), dict[int, str]()
    for habit in line.practice:
        stretch = float(stretches[line.jobs[habit.job].component])
        if binding_since(line, known, habit, stretch) == NEVER:
            continue
        if habit.required:
            reasons[habit.job] = "it is required, and cannot wait"
        elif stretch != AS_TODAY:
            reasons.setdefault(habit.job, f"it has reached {times(stretch)} today's interval")
        elif not rule.practice:
            reasons.setdefault(habit.job, "it keeps today's practice")
    return reasons


def _late_required_jobs(engine: SimPyEngine) -> list[int]:
    """Return the required jobs that are past their date, running time, parts or level."""
    line, known = engine.plain_line, plain_row(engine.known(), 0)
    return [
        habit.job
        for habit in line.practice
        if habit.required
        and (
            -NEVER < last_begun(line, known, habit.job) < known.floor.now - habit.every
            or due_by_wear(line, known, habit, 1.0) < NEVER
        )
    ]


def _about_practice(trained: Trained, engine: SimPyEngine) -> Iterator[str]:
    """Yield what keeps today's practice, and which required jobs the advice leaves overdue."""
    members, rule, jobs = members_of(trained.spec), trained.baselines.best, engine.line.jobs
    kept = [member.name for member in members if rule.keeps_practice(member.type)]
    if kept and not rule.practice:
        yield f"Today's practice is kept for {some(kept)}."
    under_way = engine.known().machines["job"][0]
    for j in dict.fromkeys(_late_required_jobs(engine)):
        if j not in under_way:
            job = f"{ACTIVITY_NAMES[jobs['kind'][j]]} of {members[jobs['component'][j]].name}"
            yield f"Warning: the required {job} is due, and cannot start now."


def _ranked(
    policy: LearnedPolicy,
    engine: SimPyEngine,
    priced: bool,
    role: Role,
    named: Callable[[int], ActionOption],
) -> tuple[int, tuple[ActionOption, ...]]:
    """The role's action, and its best choices. They are `priced` if the scores are Q-values."""
    action = int((policy.jobs if role == "maintenance" else policy.plans)(engine)[0])
    if (role_network := policy.network_for(role)) is None:
        return action, (named(action),)
    sight = role_network.view.look(engine)
    values = score(role_network.network, sight.rows, sight.legal).numpy()
    order = np.argsort(
        -role_network.shape.favoured(values, sight.rows, role_network.margin)[0], kind="stable"
    )
    best = order[: min(1 + NEXT_BEST, sight.legal.sum())]
    costs = (values[0, best[0]] - values[0]).clip(0) * money_scale(engine.line)
    return action, tuple(
        replace(named(int(sight.meanings[0, c])), cost=float(costs[c]) if priced else None)
        for c in best
    )


def _about_choices(trained: Trained, decisions: list[Decision]) -> Iterator[str]:
    choices = [one for d in decisions for one in (*d.maintenance, *d.reassignment)]
    if any(choice.cost for choice in choices):
        yield "A cost is the agents' own estimate of the profit lost by making that choice once."
    if any(choice.price is not None for choice in choices):
        yield (
            "A job's worth is what doing it now saves against waiting. Its price is its cost and "
            "the output that it would lose."
        )
    for role in ROLES if trained.weights else ():
        if role not in trained.weights and getattr(decisions[0], role):
            yield f"In this run the rule {trained.baselines.best.name} decides {role}."


def _overdue(trained: Trained, file: StateFile, decisions: list[Decision]) -> Iterator[str]:
    """Networks are least sure where they have seldom been."""
    sent = {one.component or one.station for one in (d.maintenance[0] for d in decisions)}
    for one in members_of(trained.spec) if "maintenance" in trained.weights else ():
        age, scale = file.now.of(one.name).age or 0, one.spec.wear and one.spec.wear.scale
        is_up = not is_down(STATUSES.index(file.now.of(one.machine_name).status))
        planned = one.spec.preventive or one.spec.overhaul
        if scale and age > scale and is_up and planned and one.name not in sent:
            yield (
                f"{one.name} is past its Weibull scale, which the agents may seldom have met. "
                "Compare with policy=best_rule."
            )


def _in_words(heading: str, choices: tuple[ActionOption, ...]) -> Iterator[str]:
    for best in choices[:1]:
        yield f"{heading}: {best.text}{_figures(best, None)}"
        if best.reason:
            yield f"  Reason: {best.reason}."
        yield from (f"  {line}" for line in best.move_lines())
    for other in choices[1:]:
        yield f"  Next best: {other.text}{_figures(other, other.cost)}"


def _figures(choice: ActionOption, cost: float | None) -> str:
    sums = (("costs about", cost, 2), ("worth", choice.worth, 3), ("price", choice.price, 3))
    known = [
        f"{word} {float(f'{money:.{digits}g}'):,.10g}"
        for word, money, digits in sums
        if money is not None
    ]
    return f" ({', '.join(known)})" if known else ""
