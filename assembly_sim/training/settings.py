"""The settings of a training run. `conf/` has their defaults and says what each does."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from assembly_sim.agents.settings import LearnerSettings, Schedule
from assembly_sim.evaluation.settings import Count, SimulationSettings
from assembly_sim.support.defaults import composed, merge
from assembly_sim.support.plugins import label_of
from assembly_sim.support.settings import Settings, validated

Actions = Literal["plans", "moves", "shares"]
"""What reassignment chooses. With `shares` it chooses plans on a line where no task is shared."""


class AgentSettings(Settings):
    """AgentSettings holds the `agent.*` keys: which roles learn, and reassignment's actions."""

    learns: Literal["maintenance", "reassignment", "both"]
    actions: Actions | None


class Learner(LearnerSettings):
    """Learner holds the `learner.*` keys: an agent's settings, and those of its experience."""

    state: Literal["stations", "textbook"]
    advice: bool
    imitation: Schedule
    margins: tuple[Annotated[float, Field(ge=0)], ...] = Field(min_length=1, max_length=20)
    steps: Count
    lines: Count | None
    update_every: Count
    episode_decisions: int | None = Field(ge=4)
    horizon: float = Field(gt=0)
    shaping: bool

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        """Refuse settings that do not work together."""
        if self.state == "textbook" and self.network.kind != "flat":
            raise ValueError("the textbook state needs network.kind=flat")
        if self.method == "reinforce" and (self.episode_decisions is None or self.update_every > 1):
            raise ValueError("reinforce needs episode_decisions, and update_every=1")
        if self.method == "reinforce" and self.advice:
            raise ValueError("reinforce takes no advice. Use learner.advice=false")
        if self.method == "reinforce" and self.network.norm == "batch":
            raise ValueError("reinforce cannot use batch norm. Use network.norm=layer")
        return self


class LoopSettings(Settings):
    """LoopSettings holds the `train.*` keys: how long to train, how often to score and save."""

    steps: Count | None
    stop_early: bool | None
    evaluations: Count
    checkpoint_seconds: float = Field(ge=0)
    torch_threads: Count


class TrainSettings(SimulationSettings):
    """TrainSettings holds all the settings of a training run but its line."""

    agent: AgentSettings
    learner: Learner
    device: Literal["cpu", "cuda", "auto"]
    train: LoopSettings
    start_from: Annotated[str, BeforeValidator(str)] | None
    plugin: Annotated[str, AfterValidator(label_of)] | None = None

    @property
    def actions(self) -> Actions:
        """Return `agent.actions`. Left open, it is plans, or moves if `learner.state=textbook`."""
        return self.agent.actions or ("moves" if self.learner.state == "textbook" else "plans")

    def is_like(self, other: Self) -> bool:
        """Return whether all but the device is the same, since a run may go on elsewhere."""
        return self.model_copy(update={"device": other.device}) == other


class GradcheckSettings(Settings):
    """GradcheckSettings holds the keys of conf/gradcheck.yaml that do not name the line."""

    agent: AgentSettings
    learner: Learner
    seed: int = Field(ge=0, lt=2**63)
    entries: Count


def train_settings(
    agent: str = "both", learner: str = "dqn", overrides: Mapping[str, Any] | None = None
) -> TrainSettings:
    """Return the defaults in `conf/`, read without Hydra and changed by `overrides`.

    `overrides` has the command line's dotted keys. Raises InputError if the result is not valid.
    """
    data = composed("train", {"agent": agent, "learner": learner, "line": None})
    del data["line_file"], data["change"], data["resume"]
    merge(data, nested(overrides or {}))
    return validated(TrainSettings, data)


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings that have the command line's dotted keys as nested dictionaries."""
    settings: dict[str, Any] = {}
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        merge(settings, deepcopy(value))
    return settings
