"""The policy file: trained networks, with all that is needed to use them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from assembly_sim.agents.networks import make_network
from assembly_sim.decisions.views import Role
from assembly_sim.errors import InputError
from assembly_sim.files.lines.line_file import parse_line
from assembly_sim.line.arrays import arrays_of
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.line.spec import Line
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.rules.tuning import Yardstick
from assembly_sim.runs import checkpoints
from assembly_sim.settings import validated
from assembly_sim.training.roles import LearnedPolicy, Player, shape_of, view_for
from assembly_sim.training.settings import TrainSettings

POLICY_FILE = "policy.pt"


@dataclass(frozen=True)
class Trained:
    spec: Line
    plans: Table
    """Stored, since the networks' actions mean these very plans."""
    settings: TrainSettings
    yardstick: Yardstick
    weights: dict[Role, dict[str, torch.Tensor]]

    def arrays(self) -> LineArrays:
        return arrays_of(self.spec, self.plans)

    def policy(self, line: LineArrays) -> LearnedPolicy:
        """The policy, for the line it was trained on or another of the same shape."""
        players, layers = {}, self.settings.learner.network
        for role, weights in self.weights.items():
            view = view_for(role, line, self.settings)
            network = make_network(shape_of(view, line), layers, torch.Generator())
            network.load_state_dict(weights)
            players[role] = Player(view, network.eval())
        return LearnedPolicy(players, RulePolicy(line, self.yardstick.best))

    def content(self) -> dict[str, Any]:
        return {
            "line": self.spec.model_dump(mode="json", exclude_none=True),
            "plans": torch.from_numpy(self.plans),
            "settings": self.settings.model_dump(mode="json"),
            "rules": {name: asdict(rule) for name, rule in self.yardstick.rules.items()},
            "best_rule": asdict(self.yardstick.best),
            "weights": self.weights,
        }

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> "Trained":
        rules = {name: Rule.from_dict(rule) for name, rule in content["rules"].items()}
        return cls(
            spec=parse_line(content["line"]),
            plans=content["plans"].numpy(),
            settings=validated(TrainSettings, content["settings"]),
            yardstick=Yardstick(rules, Rule.from_dict(content["best_rule"])),
            weights=content["weights"],
        )

    def save(self, folder: Path) -> None:
        checkpoints.save(folder / POLICY_FILE, "policy", self.content())

    @classmethod
    def load(cls, run: Path) -> "Trained":
        """From a run folder, or from its policy file."""
        path = run if run.is_file() else run / POLICY_FILE
        remedy = "Give the folder of a finished training run, or train again"
        content = checkpoints.load(path, "policy", remedy)
        try:
            return cls.from_content(content)
        except InputError:
            raise InputError(
                f"{path}: does not fit this version of assembly-sim. Upgrade it, or train again"
            ) from None
