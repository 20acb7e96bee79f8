"""What a user should know before training starts."""

from assembly_sim.agents.soap import WIDEST
from assembly_sim.errors import InputError
from assembly_sim.evaluation.cautions import Work, cautions_before
from assembly_sim.line.arrays import can_reassign
from assembly_sim.line.spec import Line
from assembly_sim.planning.plans import home_arrays
from assembly_sim.training.roles import learning_roles, view_for
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import sizes_for

MOST_NUMBERS = 100e6
"""In an agent's batch, its rows under way and its first layer together: more need over 4 GB."""


def training_cautions(spec: Line, settings: TrainSettings) -> list[str]:
    """The warnings. Raises InputError for a run that cannot fit or end."""
    line = home_arrays(spec)
    sizes, roles, learner = (
        sizes_for(line, settings),
        learning_roles(line, settings),
        settings.learner,
    )
    found = []
    if not roles:
        found.append(
            "There is nothing to decide on this line, so it is evaluated without training."
        )
    elif settings.agent.learns != "maintenance" and not can_reassign(line):
        found.append("No task can move on this line, so only maintenance learns.")
    widest = 0
    for role in roles:
        view = view_for(role, line, settings, sizes.features)
        kept = learner.episode_decisions if learner.method == "reinforce" else 2 * sizes.n_steps + 2
        rows = 2 * sizes.batch_size + sizes.lines * (kept or 1) + 8 * learner.network.hidden[0]
        if rows * (view.width + view.choices) > MOST_NUMBERS:
            raise InputError(
                f"learner: {view.width:,} inputs and {view.choices:,} choices for {role} are "
                "too many for 4 GB. Use learner=dqn, or lower learner.lines and learner.batch_size"
            )
        ends = (view.width, view.choices) if learner.network.kind == "flat" else ()
        widest = max(widest, *learner.network.hidden, *ends)
    if learner.optimizer == "soap" and widest > WIDEST:
        found.append(f"SOAP trains layers of more than {WIDEST} inputs or outputs as Adam would.")
    work = Work(tunes=True, agents=bool(roles), training_decisions=sizes.steps * sizes.lines)
    return cautions_before(spec, line, settings, work) + found
