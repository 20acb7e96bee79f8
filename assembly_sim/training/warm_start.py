"""Begin a training run with the networks of another run, which `start_from` names."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from assembly_sim.agents.agent import Weights
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.model.parameters import LineArrays
from assembly_sim.policies.features.versions import TEXTBOOK_FEATURES, on_real_line, version_for
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import Baselines
from assembly_sim.support.errors import InputError
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import features_for, learning_roles
from assembly_sim.training.trained import Trained

INHERITED = ("network", "state", "advice")
"""The learner's settings that stored weights depend on."""


def with_start_from_network(
    settings: TrainSettings, folder: RunFolder, typed: Collection[str]
) -> TrainSettings:
    """Return the settings with the network, state, advice and actions of the `start_from` run.

    Without `start_from` they are unchanged. Raise InputError if one of the `typed` keys asks for
    others, or if the new run would replace that run.
    """
    if settings.start_from is None:
        return settings
    path = Path(settings.start_from).expanduser().resolve()
    if folder.path.resolve() in (path, path.parent if path.is_file() else path):
        raise InputError(f"start_from: the new run would replace {path}. Give it another folder")
    source = Trained.load(path).settings
    learner = {name: getattr(source.learner, name) for name in INHERITED}
    changes = {
        "agent": settings.agent.model_copy(update={"actions": source.actions}),
        "learner": settings.learner.model_copy(update=learner),
    }
    inherited = settings.model_copy(update=changes)
    for key in typed:
        if _setting_at(settings, key) not in (None, _setting_at(inherited, key)) and key != "agent":
            raise InputError(
                f"{key}: differs from the run in {path}, whose networks start_from takes. "
                "Leave one of the two out"
            )
    return inherited.model_copy(update={"start_from": str(path)})


def _setting_at(settings: object, key: str) -> object:
    """Return the setting under a dotted key, or None if there is none."""
    for name in key.split("."):
        settings = getattr(settings, name, None)
    return settings


def borrowed_weights(line: LineArrays, settings: TrainSettings) -> tuple[dict[Role, Weights], int]:
    """Return the `start_from` weights of the roles that learn, and the version of the features.

    Without `start_from` there are no weights. Raise InputError if they do not fit this line.
    """
    roles = learning_roles(line, settings)
    if settings.start_from is None:
        return {}, features_for(line, version_for(settings.learner.advice))
    source = Trained.load(Path(settings.start_from))
    weights = {role: source.weights[role] for role in roles if role in source.deciding_roles}
    if roles and not weights:
        raise InputError(
            f"start_from: {settings.start_from} has no network for {' or '.join(roles)}. "
            "Give a run in which that agent learned"
        )
    if source.features == TEXTBOOK_FEATURES:
        features = source.features
        reason = "an earlier release made them for stations of one part"
    else:
        reason = "only the local network carries over to a line of another shape"
        features = features_for(line, on_real_line(source.features))
    moved = replace(
        source, settings=settings, weights=weights, features=features, static_features=None
    )
    try:
        if features != TEXTBOOK_FEATURES or len(line.components) == len(line.stations):
            # Building the policy loads the weights, which raises if their shapes do not fit.
            replace(moved, baselines=Baselines({}, Rule())).policy(line)
            return weights, features
    except RuntimeError:
        pass
    raise InputError(
        f"start_from: the networks of {settings.start_from} do not fit this line, since {reason}. "
        "Leave start_from out"
    )
