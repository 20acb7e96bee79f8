"""The policy file: trained networks, with all that is needed to use them.

A rule is held in the same way, with no weights. Torch is imported only for networks and the file.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assembly_sim.evaluation.decision_log import DecisionLog, watch
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.rescoring import Policies
from assembly_sim.evaluation.scoring import Scored
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.evaluation.short_rule import short_rule
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.formats import POLICY, SETTINGS
from assembly_sim.io.runs.migrations import review_interval_of
from assembly_sim.io.runs.results import LEARNED, SHORT_RULE, PolicySelection
from assembly_sim.io.runs.stored_plans import named_plans, plans_from
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.features.versions import FEATURES, PLANT_FEATURES, on_real_line
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import Baselines
from assembly_sim.support.errors import InputError
from assembly_sim.support.plugins import plugin_class
from assembly_sim.support.progress import Progress
from assembly_sim.support.settings import validated
from assembly_sim.training.settings import TrainSettings

if TYPE_CHECKING:
    from assembly_sim.agents.agent import Weights
    from assembly_sim.training.roles import LearnedPolicy


@dataclass(frozen=True)
class Trained:
    spec: Line
    plans: Array
    """Stored, since the networks' actions mean these very plans."""
    settings: TrainSettings
    baselines: Baselines
    weights: dict[Role, Weights]
    features: int = PLANT_FEATURES
    static_features: Array | None = None
    """Of each component, as the local networks know them. By default those of the line in use."""
    margins: dict[Role, float] = field(default_factory=dict)
    """Of each agent that takes advice; see `RoleNetwork.margin`."""

    @property
    def name(self) -> str:
        """`learned` or, without weights, that of its rule."""
        rules = self.baselines.rules.items()
        fits_by_name = (
            name for name, rule in rules if rule == self.baselines.best and not self.weights
        )
        return next(fits_by_name, LEARNED)

    @property
    def consulted_rule(self) -> Rule | None:
        """The rule that decides maintenance, or advises its agent, if one does."""
        alone = "maintenance" in self.weights and not self.settings.learner.advice
        return None if alone else self.baselines.best

    def arrays(self, spec: Line | None = None) -> LineArrays:
        """Of its own line by default. Of another, the policies learn nothing by being put on it."""
        return self.policies.arrays(spec or self.spec)

    @property
    def policies(self) -> Policies:
        rules, best = self.baselines.rules, self.baselines.best
        interval = review_interval_of(self.spec, self.plans, self.features)
        return Policies(self.spec, self.plans, rules, best, self.policy, interval)

    def on_training_line(self, experiment: Experiment) -> Experiment:
        """The test on the coarse line, if these agents can run that."""
        return (
            experiment
            if self.features == on_real_line(self.features)
            else experiment.on_coarse_line()
        )

    def policy(self, line: LineArrays) -> LearnedPolicy:
        """The policy, for the line it was trained on or another of the same shape."""
        import torch

        from assembly_sim.agents.networks import make_network
        from assembly_sim.training.roles import LearnedPolicy, RoleNetwork, shape_of, view_for

        role_networks, layers = {}, self.settings.learner.network
        rule = RulePolicy(line, self.baselines.best)
        for role, weights in self.weights.items():
            view = view_for(role, line, self.settings, self.features, rule)
            is_own = all(name.startswith("own.") for name in weights)
            own = plugin_class(self.settings.plugin, "Network") if is_own else None
            shape = shape_of(view, line, self.static_features)
            network = make_network(shape, layers, torch.Generator(), own)
            try:
                network.load_state_dict(weights)
            except RuntimeError:
                if not is_own:
                    raise
                raise InputError(
                    f"plugin: {self.settings.plugin}'s Network does not fit the stored weights. "
                    "Give the module as it was in training"
                ) from None
            role_networks[role] = RoleNetwork(
                view, shape, network.eval(), self.margins.get(role, 0)
            )
        return LearnedPolicy(role_networks, rule)

    def content(self) -> dict[str, Any]:
        import torch

        return {
            "line": self.spec.model_dump(mode="json", exclude_none=True),
            "plans": named_plans(self.spec, torch.from_numpy(self.plans)),
            "features": self.features,
            "settings": SETTINGS.stamped(self.settings.model_dump(mode="json")),
            "rules": {name: asdict(rule) for name, rule in self.baselines.rules.items()},
            "best_rule": asdict(self.baselines.best),
            "weights": self.weights,
            "margins": self.margins,
            "figures": None
            if self.static_features is None
            else torch.from_numpy(self.static_features),
        }

    @classmethod
    def from_content(cls, content: dict[str, Any], path: Path) -> Trained:
        """Raises InputError, naming `path`, if this release cannot make sense of it."""
        try:
            spec, features = parse_line(content["line"]), content["features"]
            rules = {name: Rule.from_dict(rule) for name, rule in content["rules"].items()}
            if features not in FEATURES:
                raise ValueError(features)
            return cls(
                spec=spec,
                plans=plans_from(spec, content["plans"]),
                settings=validated(TrainSettings, SETTINGS.unstamped(content["settings"], path)),
                baselines=Baselines(rules, Rule.from_dict(content["best_rule"])),
                weights=content["weights"],
                features=features,
                margins=content["margins"],
                static_features=None
                if (static_features := content.get("figures")) is None
                else static_features.numpy(),
            )
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{path}: does not fit this version of assembly-sim. Upgrade it, or train again"
            ) from None

    def save(self, folder: RunFolder) -> None:
        from assembly_sim.io.runs import checkpoints

        folder.write_plans(self.spec, self.plans)
        checkpoints.save(folder.policy_file, POLICY, self.content())

    @classmethod
    def load(cls, run: Path) -> Trained:
        """From a run folder, or from its policy file."""
        from assembly_sim.io.runs import checkpoints

        path = run if run.is_file() else RunFolder(run).policy_file
        remedy = "Give the folder of a finished training run, or train again"
        return cls.from_content(checkpoints.load(path, POLICY, remedy), path)

    def short_rule(self, experiment: Experiment, log: DecisionLog) -> Rule:
        by_moves = self.settings.actions == "moves"
        return short_rule(experiment, log, self.baselines.best, self.weights, by_moves)

    def with_short_rule(self, test: Experiment) -> Trained:
        """With the rule read off its decisions among its rules."""
        if not self.weights:
            return self
        experiment = self.on_training_line(test).for_analysis()
        short = self.short_rule(experiment, watch(experiment, self.policy(experiment.line))[0])
        rules = self.baselines.rules | {SHORT_RULE: short}
        return replace(self, baselines=replace(self.baselines, rules=rules))

    def scored(
        self,
        spec: Line,
        settings: SimulationSettings,
        progress: Progress,
        choice: PolicySelection | None = None,
    ) -> Scored:
        """Tested beside the run's rules, on its own line or another of the same shape."""
        from assembly_sim.training.devices import torch_threads

        with torch_threads(self.settings.train.torch_threads):
            return self.policies.scored(spec, settings, progress, choice)
