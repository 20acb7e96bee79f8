"""The warnings of a training run: those before it starts, and those about its coarse line."""

import math

from assembly_sim.agents.soap import WIDEST_LAYER
from assembly_sim.balancing.plans import home_arrays
from assembly_sim.evaluation.run_warnings import PlannedWork, warnings_before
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

COARSE_TOLERANCE = 0.03
"""The share by which the coarse line may differ from the real one: in the best rule's profit, and
in the agents' saving beyond its noise."""
MOST_NUMBERS = 100e6
"""The most numbers in an agent's batch, pending rows and first layer. More need over 4 GB."""


def training_warnings(spec: Line, settings: TrainSettings) -> list[str]:
    """Return the warnings due before training. Raise InputError if the run cannot fit or end."""
    line = home_arrays(spec)
    sizes = sizes_for(line, settings)
    roles = learning_roles(line, settings)
    learner = settings.learner
    warnings = []
    borrowed_weights(line, settings)  # raises if the networks of `start_from` do not fit
    if not roles:
        warnings.append(
            "There is nothing to decide on this line, so it is evaluated without training."
        )
    elif settings.agent.learns != "maintenance" and not can_reassign(line):
        warnings.append("No task can move on this line, so only maintenance learns.")
    widest = 0
    for role in roles:
        view = view_for(role, line, settings, sizes.features, RulePolicy(line, Rule()))
        if learner.method == "reinforce":
            pending_steps = learner.episode_decisions or 1
        else:
            pending_steps = 2 * learner.n_steps + 2
        rows = 2 * learner.batch_size + sizes.lines * pending_steps + 8 * learner.network.hidden[0]
        if rows * (view.width + view.choices) > MOST_NUMBERS:
            raise InputError(
                f"learner: {view.width:,} inputs and {view.choices:,} choices for {role} are "
                "too many for 4 GB. Use learner=dqn, or lower learner.lines and learner.batch_size"
            )
        if settings.plugin:
            try_plugin(settings, shape_of(view, line))
        outer_widths = (view.width, view.choices) if learner.network.kind == "flat" else ()
        widest = max(widest, *learner.network.hidden, *outer_widths)
    if learner.optimizer == "soap" and widest > WIDEST_LAYER:
        warnings.append(
            f"SOAP trains layers of more than {WIDEST_LAYER} inputs or outputs as Adam would."
        )
    work = PlannedWork(tunes=True, agents=bool(roles), training_decisions=sizes.steps * sizes.lines)
    return warnings_before(spec, line, settings, work) + warnings


def coarse_warnings(results: Scores, coarse_gain: Interval | None, rule: Rule) -> list[str]:
    """Return a warning if the agents' lead or the rule's profit differs on the real line.

    `coarse_gain` is the agents' lead over `rule` on the coarse line, or None if that line cannot
    show their lead. `results` are the real line's.
    """
    rates = {name: kpis["profit_rate"]["mean"] for name, kpis in results["policies"].items()}
    real_rate = rates[rule.name]
    coarse_rate = results["validation"]["best_rule_profit_rate"]
    if not real_rate or results["gain"]["low"] is None:
        return []
    gain = (rates[LEARNED] - real_rate) / abs(real_rate)
    saving = results["saving"]["mean"]
    # Gain and saving are the same lead, so their ratio is the cost of wear as a share of profit.
    cost_of_wear = abs(results["gain"]["mean"] / saving) if saving else 1
    is_lead_off = False
    if coarse_gain and coarse_gain["low"] is not None:
        noise = math.hypot(half_width(coarse_gain), half_width(results["gain"]))
        is_lead_off = abs(gain - coarse_gain["mean"]) > noise + COARSE_TOLERANCE * cost_of_wear
    if coarse_gain and is_lead_off:
        difference = f"the agents' gain is {coarse_gain['mean']:+.2%} there and {gain:+.2%} here"
    elif abs(coarse_rate / real_rate - 1) > COARSE_TOLERANCE:
        difference = f"the best rule earns {coarse_rate / real_rate - 1:+.1%} there"
    else:
        return []
    return [
        f"The coarse line used for tuning and training disagrees with the real one: {difference}. "
        "The figures reported are the real line's, but a better policy may exist."
    ]
