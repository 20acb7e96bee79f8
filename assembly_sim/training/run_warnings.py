"""What a user should know before training starts."""

import math

from assembly_sim.agents.soap import WIDEST
from assembly_sim.balancing.plans import home_arrays
from assembly_sim.evaluation.run_warnings import Work, warnings_before
from assembly_sim.io.runs.results import LEARNED, Scores
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval, half_width
from assembly_sim.training.plugin_parts import try_plugin
from assembly_sim.training.roles import shape_of, view_for
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import learning_roles, sizes_for
from assembly_sim.training.warm_start import borrowed_weights

TOLERATED = 0.03
"""Between the coarse line and the real one: in profit, and in the saving beyond its noise."""
MOST_NUMBERS = 100e6
"""In an agent's batch, its rows under way and its first layer together: more need over 4 GB."""


def training_warnings(spec: Line, settings: TrainSettings) -> list[str]:
    """The warnings. Raises InputError for a run that cannot fit or end."""
    line = home_arrays(spec)
    sizes, roles, learner = (
        sizes_for(line, settings),
        learning_roles(line, settings),
        settings.learner,
    )
    found = []
    borrowed_weights(line, settings)
    if not roles:
        found.append(
            "There is nothing to decide on this line, so it is evaluated without training."
        )
    elif settings.agent.learns != "maintenance" and not can_reassign(line):
        found.append("No task can move on this line, so only maintenance learns.")
    widest = 0
    for role in roles:
        view = view_for(role, line, settings, sizes.features, RulePolicy(line, Rule()))
        kept = (
            learner.episode_decisions if learner.method == "reinforce" else 2 * learner.n_steps + 2
        )
        rows = 2 * learner.batch_size + sizes.lines * (kept or 1) + 8 * learner.network.hidden[0]
        if rows * (view.width + view.choices) > MOST_NUMBERS:
            raise InputError(
                f"learner: {view.width:,} inputs and {view.choices:,} choices for {role} are "
                "too many for 4 GB. Use learner=dqn, or lower learner.lines and learner.batch_size"
            )
        if settings.plugin:
            try_plugin(settings, shape_of(view, line))
        ends = (view.width, view.choices) if learner.network.kind == "flat" else ()
        widest = max(widest, *learner.network.hidden, *ends)
    if learner.optimizer == "soap" and widest > WIDEST:
        found.append(f"SOAP trains layers of more than {WIDEST} inputs or outputs as Adam would.")
    work = Work(tunes=True, agents=bool(roles), training_decisions=sizes.steps * sizes.lines)
    return warnings_before(spec, line, settings, work) + found


def coarse_warnings(results: Scores, coarse_gain: Interval, rule: Rule) -> list[str]:
    """A warning if the agents' lead over `rule`, or its profit, differs on the real line."""
    rates = {name: one["profit_rate"]["mean"] for name, one in results["policies"].items()}
    real, level = rates[rule.name], results["validation"]["best_rule_profit_rate"]
    if not real or coarse_gain["low"] is None or results["gain"]["low"] is None:
        return []
    gain = (rates[LEARNED] - real) / abs(real)
    margin = math.hypot(half_width(coarse_gain), half_width(results["gain"]))
    saving = results["saving"]["mean"]
    cost_of_wear = abs(results["gain"]["mean"] / saving) if saving else 1
    if abs(gain - coarse_gain["mean"]) > margin + TOLERATED * cost_of_wear:
        found = f"the agents' gain is {coarse_gain['mean']:+.2%} there and {gain:+.2%} here"
    elif abs(level / real - 1) > TOLERATED:
        found = f"the best rule earns {level / real - 1:+.1%} there"
    else:
        return []
    return [
        f"The coarse line used for tuning and training disagrees with the real one: {found}. "
        "The figures reported are the real line's, but a better policy may exist."
    ]
