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
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.activities import ACTIVITY_NAMES, REPAIR, is_down
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.members import members_of
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import plain_row
from assembly_sim.operations.advice.choices import Choice, job_choice, plan_choice, stretch_in_words
from assembly_sim.operations.advice.from_file import assumptions, engine_at
from assembly_sim.operations.advice.to_file import STATUSES
from assembly_sim.policies.features.views import ROLES, Role
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.policies.rules.policy import RulePolicy, stretches_of
from assembly_sim.reports.pages.sharing import sharing_cards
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
"""The number of options that are listed after the best."""


@dataclass(frozen=True)
class Decision:
    """A Decision has each role's options, best first. Reassignment has none if tasks are fixed."""

    maintenance: tuple[Choice, ...]
    reassignment: tuple[Choice, ...]


@dataclass(frozen=True)
class Recommendation:
    """A Recommendation is what a policy would do now. `print` it for the advice in words."""

    decisions: tuple[Decision, ...]
    """The first decision, and another for as long as a job starts and a further crew is free."""
    notes: tuple[str, ...]
    policy: str = LEARNED
    """Whose advice it is: `learned`, or a rule's name."""

    @property
    def maintenance(self) -> Choice:
        """What the first free crew should do."""
        return self.decisions[0].maintenance[0]

    @property
    def reassignment(self) -> Choice | None:
        """The change of plan that goes with the first decision, or None if no task can move."""
        return next(iter(self.decisions[0].reassignment), None)

    def to_dict(self) -> dict[str, Any]:
        """Return the recommendation as plain data, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        whose = "the agents" if self.policy == LEARNED else f"the rule {self.policy}"
        lines = []
        for number, decision in enumerate(self.decisions):
            if number:
                lines += ["", "Then, since another crew is free:"]
            lines += _in_words("Maintenance", decision.maintenance)
            lines += _in_words("Tasks", decision.reassignment)
        return "\n".join([*lines, "", f"This follows {whose}.", *self.notes])


def recommend(
    trained: Trained, state: str | os.PathLike[str] | Mapping[str, Any]
) -> Recommendation:
    """Return what the policy would do in the state of a file, or of a mapping laid out like one.

    Raises InputError if the state is impossible.
    """
    file = read_state(state, trained.spec)
    engine = engine_at(trained, file)
    policy = trained.policy(engine.line)
    decisions = []
    with torch_threads(trained.settings.train.torch_threads):
        while engine.at_decision()[0]:
            decisions.append(_decide(trained, policy, engine))
    notes = [*file.notes, *assumptions(engine.line, trained.spec, file.now)]
    notes += [*_choice_notes(trained, decisions), *_old_age_notes(trained, file, decisions)]
    notes += _practice_notes(trained, engine)
    notes += [str(card) for card in sharing_cards(trained.spec, trained.baselines.best)]
    return Recommendation(tuple(decisions), tuple(notes), trained.name)


def _decide(trained: Trained, policy: LearnedPolicy, engine: SimPyEngine) -> Decision:
    """Make one decision and carry it out, without letting time pass.

    Return each role's options, the best first.
    """
    spec, rule = trained.spec, trained.baselines.best
    line, state = engine.plain_line, engine.replications[0].state
    ranked = partial(_ranked_options, policy, engine, trained.settings.learner.method == "dqn")
    worths, prices = (batch[0] for batch in RulePolicy(engine.line, rule).quotes(engine))
    reasons = _binding_reasons(trained, engine) if state.floor.free_crews else {}

    def job_option(action: int) -> Choice:
        """Name a job, with its worth and price and any reason why it cannot wait."""
        option = job_choice(spec, engine.line, state.floor.free_crews > 0, action)
        option = replace(option, reason=reasons.get(action))
        if np.isnan(worths[action]):
            return option
        return replace(option, worth=float(worths[action]), price=float(prices[action]))

    job, jobs = ranked("maintenance", job_option)
    has_choice = state.floor.free_crews and not reasons and engine.line.jobs["kind"][job] != REPAIR
    if len(jobs) == 1 and has_choice:
        # A rule ranks nothing, so the next best are the jobs with the most worth for their price.
        stretches = stretches_of(engine.line, rule)[engine.line.jobs["component"]]
        worths = np.where(stretches == AS_TODAY, np.nan, worths)
        best_value = np.argsort(-(worths / np.maximum(prices, 1e-300)))[: 1 + NEXT_BEST]
        runners_up = [int(j) for j in best_value if j != job and worths[j] > 0]
        jobs += tuple(map(job_option, runners_up[:NEXT_BEST]))
    engine.maintain(np.array([job]))

    def plan_option(action: int) -> Choice:
        """Name a change of plan, with the moves that it makes on a copy of the state."""
        after = deepcopy(state)
        change_plan(line, after, action)
        return plan_choice(spec, line, state, after, action)

    plan, plans = ranked("reassignment", plan_option)
    change_plan(line, state, plan)
    close_decision(line, state)
    return Decision(jobs, plans if can_reassign(engine.line) else ())


def _binding_reasons(trained: Trained, engine: SimPyEngine) -> dict[int, str]:
    """Return, for each job that the policy may not put off now, the reason."""
    line, known = engine.plain_line, plain_row(engine.known(), 0)
    rule = trained.baselines.best
    stretches = stretches_of(engine.line, rule)
    reasons: dict[int, str] = {}
    for entry in line.practice:
        stretch = float(stretches[line.jobs[entry.job].component])
        if binding_since(line, known, entry, stretch) == NEVER:
            continue
        if entry.required:
            reasons[entry.job] = "it is required, and cannot wait"
        elif stretch != AS_TODAY:
            reasons.setdefault(
                entry.job, f"it has reached {stretch_in_words(stretch)} today's interval"
            )
        elif not rule.practice:
            reasons.setdefault(entry.job, "it keeps today's practice")
    return reasons


def _late_required_jobs(engine: SimPyEngine) -> list[int]:
    """Return the required jobs that are past their date, running time, parts or level."""
    line, known = engine.plain_line, plain_row(engine.known(), 0)
    return [
        entry.job
        for entry in line.practice
        if entry.required
        and (
            -NEVER < last_begun(line, known, entry.job) < known.floor.now - entry.every
            or due_by_wear(line, known, entry, 1.0) < NEVER
        )
    ]


def _practice_notes(trained: Trained, engine: SimPyEngine) -> Iterator[str]:
    """Yield what keeps today's practice, and which required jobs the advice leaves overdue."""
    members = members_of(trained.spec)
    rule = trained.baselines.best
    jobs = engine.line.jobs
    unchanged = [member.name for member in members if rule.keeps_practice(member.type)]
    if unchanged and not rule.practice:
        yield f"Today's practice is kept for {abridged_list(unchanged)}."
    under_way = engine.known().machines["job"][0]
    for j in dict.fromkeys(_late_required_jobs(engine)):
        if j not in under_way:
            job = f"{ACTIVITY_NAMES[jobs['kind'][j]]} of {members[jobs['component'][j]].name}"
            yield f"Warning: the required {job} is due, and cannot start now."


def _ranked_options(
    policy: LearnedPolicy,
    engine: SimPyEngine,
    has_q_values: bool,
    role: Role,
    option_of: Callable[[int], Choice],
) -> tuple[int, tuple[Choice, ...]]:
    """Return a role's action, and its best options in order. A rule gives only its own action.

    An option gets a `cost` if the network's scores are Q-values.
    """
    choose = policy.jobs if role == "maintenance" else policy.plans
    action = int(choose(engine)[0])
    if (role_network := policy.network_for(role)) is None:
        return action, (option_of(action),)
    sight = role_network.view.look(engine)
    values = score(role_network.network, sight.rows, sight.legal).numpy()
    favoured = role_network.shape.favoured(values, sight.rows, role_network.margin)[0]
    best = np.argsort(-favoured, kind="stable")[: min(1 + NEXT_BEST, sight.legal.sum())]
    costs = (values[0, best[0]] - values[0]).clip(0) * money_scale(engine.line)
    options = []
    for column in best:
        cost = float(costs[column]) if has_q_values else None
        options.append(replace(option_of(int(sight.meanings[0, column])), cost=cost))
    return action, tuple(options)


def _choice_notes(trained: Trained, decisions: list[Decision]) -> Iterator[str]:
    """Yield what the options' costs and prices mean, and which roles the agents leave to a rule."""
    choices = [
        option
        for decision in decisions
        for option in (*decision.maintenance, *decision.reassignment)
    ]
    if any(choice.cost for choice in choices):
        yield "A cost is the agents' own estimate of the profit lost by making that choice once."
    if any(choice.price is not None for choice in choices):
        yield (
            "A job's worth is what doing it now saves against waiting. Its price is its cost and "
            "the output that it would lose."
        )
    for role in ROLES if trained.weights else ():
        if role not in trained.deciding_roles and getattr(decisions[0], role):
            yield f"In this run the rule {trained.baselines.best.name} decides {role}."


def _old_age_notes(trained: Trained, file: StateFile, decisions: list[Decision]) -> Iterator[str]:
    """Yield a warning for each component that the agents leave running past its Weibull scale.

    Networks are least sure where they have seldom been.
    """
    if "maintenance" not in trained.weights:
        return
    chosen = [decision.maintenance[0] for decision in decisions]
    attended = {option.component or option.station for option in chosen}
    for member in members_of(trained.spec):
        age = file.now.of(member.name).age or 0
        scale = member.spec.wear and member.spec.wear.scale
        is_up = not is_down(STATUSES.index(file.now.of(member.machine_name).status))
        planned = member.spec.preventive or member.spec.overhaul
        if scale and age > scale and is_up and planned and member.name not in attended:
            yield (
                f"{member.name} is past its Weibull scale, which the agents may seldom have met. "
                "Compare with policy=best_rule."
            )


def _in_words(heading: str, options: tuple[Choice, ...]) -> Iterator[str]:
    """Yield the printed lines for a role's options: the best in full, then the next best."""
    if not options:
        return
    best, *runners_up = options
    yield f"{heading}: {best.text}{_money_text(best, None)}"
    if best.reason:
        yield f"  Reason: {best.reason}."
    yield from (f"  {line}" for line in best.move_lines())
    for option in runners_up:
        yield f"  Next best: {option.text}{_money_text(option, option.cost)}"


def _money_text(option: Choice, cost: float | None) -> str:
    """Return `cost` and the option's worth and price in brackets, as far as they are known."""
    amounts = (("costs about", cost, 2), ("worth", option.worth, 3), ("price", option.price, 3))
    texts = [
        f"{word} {float(f'{money:.{digits}g}'):,.10g}"
        for word, money, digits in amounts
        if money is not None
    ]
    return f" ({', '.join(texts)})" if texts else ""
