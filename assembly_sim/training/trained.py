"""The policy file: trained networks, with all that is needed to use them.

A rule is held in the same way, with no weights. Torch is imported only for networks and the file.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assembly_sim.evaluation.decision_log import DecisionLog, log_decisions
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
    """Trained holds a stored policy: its line, plans, settings, tuned rules and any weights."""

    spec: Line
    plans: Array
    """The plans on offer. They are stored, since the networks' actions mean these very plans."""
    settings: TrainSettings
    baselines: Baselines
    weights: dict[Role, Weights]
    features: int = PLANT_FEATURES
    """The version of the features that the networks read."""
    static_features: Array | None = None
    """Each component's static features in training. With None, those of the line in use serve."""
    margins: dict[Role, float] = field(default_factory=dict)
    """The margin of each agent that takes advice; see `RoleNetwork.margin`."""
    drops_cards: bool = False
    """Whether the agents run without the best rule's shared tasks."""

    @property
    def name(self) -> str:
        """Return the policy's name in results: `learned` or, without weights, that of its rule."""
        if not self.weights:
            for name, rule in self.baselines.rules.items():
                if rule == self.baselines.best:
                    return name
        return LEARNED

    @property
    def works_switches(self) -> bool:
        """Return whether reassignment's weights are for the shared tasks, and not for plans."""
        asks_for_shares = self.settings.actions == "shares" and "reassignment" in self.weights
        return bool(asks_for_shares and self.baselines.best.shared_tasks)

    @property
    def deciding_roles(self) -> list[Role]:
        """Return the roles whose networks choose at the line's decisions: jobs, plans or moves."""
        return [role for role in self.weights if role == "maintenance" or not self.works_switches]

    @property
    def consulted_rule(self) -> Rule | None:
        """Return the rule that decides maintenance or advises its agent, or None if none does."""
        decides_alone = "maintenance" in self.weights and not self.settings.learner.advice
        return None if decides_alone else self.baselines.best

    def arrays(self, spec: Line | None = None) -> LineArrays:
        """Return the arrays of the policy's line, or of `spec`, another line of the same shape.

        On another line, the policies still read the parameters of the one that they were made for.
        """
        return self.policies.arrays(spec or self.spec)

    @property
    def policies(self) -> Policies:
        """Return the rules and the agents in the form in which they are scored on a line."""
        rules, best = self.baselines.rules, self.baselines.best
        interval = review_interval_of(self.spec, self.plans, self.features)
        return Policies(self.spec, self.plans, rules, best, self.policy, interval)

    def on_training_line(self, experiment: Experiment) -> Experiment:
        """Return the experiment on the coarse line if the agents train there, or else as it is."""
        if self.features == on_real_line(self.features):
            return experiment
        return experiment.on_coarse_line()

    def policy(self, line: LineArrays) -> LearnedPolicy:
        """Build the policy, for the line that it was trained on or another of the same shape.

        Raises InputError if a plug-in's network does not fit the stored weights.
        """
        import torch

        from assembly_sim.agents.networks import make_network
        from assembly_sim.training.roles import LearnedPolicy, RoleNetwork, shape_of, view_for
        from assembly_sim.training.switches import SWITCH_LAYERS, SwitchNetwork, switch_shape

        role_networks = {}
        best = self.baselines.best
        rule = RulePolicy(
            line, best.without_sharing() if self.drops_cards and self.weights else best
        )
        for role in self.deciding_roles:
            weights = self.weights[role]
            view = view_for(role, line, self.settings, self.features, rule)
            is_plugin = all(name.startswith("own.") for name in weights)
            network_class = plugin_class(self.settings.plugin, "Network") if is_plugin else None
            shape = shape_of(view, line, self.static_features)
            network = make_network(
                shape, self.settings.learner.network, torch.Generator(), network_class
            )
            try:
                network.load_state_dict(weights)
            except RuntimeError:
                if not is_plugin:
                    raise
                raise InputError(
                    f"plugin: {self.settings.plugin}'s Network does not fit the stored weights. "
                    "Give the module as it was in training"
                ) from None
            role_networks[role] = RoleNetwork(
                view, shape, network.eval(), self.margins.get(role, 0)
            )
        if not self.works_switches:
            return LearnedPolicy(role_networks, rule)
        shape = switch_shape(line)
        network = make_network(shape, SWITCH_LAYERS, torch.Generator())
        network.load_state_dict(self.weights["reassignment"])
        switches = SwitchNetwork(shape, network.eval(), self.margins["reassignment"])
        return LearnedPolicy(role_networks, rule, switches)

    def content(self) -> dict[str, Any]:
        """Return what the policy file stores, as tensors and plain values."""
        import torch

        static_features = self.static_features
        return {
            "line": self.spec.model_dump(mode="json", exclude_none=True),
            "plans": named_plans(self.spec, torch.from_numpy(self.plans)),
            "features": self.features,
            "settings": SETTINGS.stamped(self.settings.model_dump(mode="json")),
            "rules": {name: asdict(rule) for name, rule in self.baselines.rules.items()},
            "best_rule": asdict(self.baselines.best),
            "weights": self.weights,
            "margins": self.margins,
            "drops_cards": self.drops_cards,
            "figures": None if static_features is None else torch.from_numpy(static_features),
        }

    @classmethod
    def from_content(cls, content: dict[str, Any], path: Path) -> Trained:
        """Rebuild a policy from its `content`. Raise InputError, naming `path`, if that fails."""
        try:
            spec = parse_line(content["line"])
            features = content["features"]
            static_features = content.get("figures")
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
                drops_cards=content["drops_cards"],
                static_features=None if static_features is None else static_features.numpy(),
            )
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{path}: does not fit this version of assembly-sim. Upgrade it, or train again"
            ) from None

    def save(self, folder: RunFolder) -> None:
        """Write the plans and the policy file into a run's folder."""
        from assembly_sim.io.runs import checkpoints

        folder.write_plans(self.spec, self.plans)
        checkpoints.save(folder.policy_file, POLICY, self.content())

    @classmethod
    def load(cls, run: Path) -> Trained:
        """Load the policy from a run's folder, or from the path of its policy file.

        Raises InputError if the file is missing or does not fit this version.
        """
        from assembly_sim.io.runs import checkpoints

        path = run if run.is_file() else RunFolder(run).policy_file
        remedy = "Give the folder of a finished training run, or train again"
        return cls.from_content(checkpoints.load(path, POLICY, remedy), path)

    def short_rule(self, experiment: Experiment, log: DecisionLog) -> Rule:
        """Return a rule that is distilled from the agents' decisions in `log`."""
        by_moves = self.settings.actions == "moves"
        return short_rule(experiment, log, self.baselines.best, self.deciding_roles, by_moves)

    def with_short_rule(self, test: Experiment) -> Trained:
        """Return a copy whose rules include one distilled from the agents, if there are any."""
        if not self.weights:
            return self
        experiment = self.on_training_line(test).for_analysis()
        log = log_decisions(experiment, self.policy(experiment.line))[0]
        rules = self.baselines.rules | {SHORT_RULE: self.short_rule(experiment, log)}
        return replace(self, baselines=replace(self.baselines, rules=rules))

    def scored(
        self,
        spec: Line,
        settings: SimulationSettings,
        progress: Progress,
        choice: PolicySelection | None = None,
    ) -> Scored:
        """Test the policy beside the run's rules, on its own line or another of the same shape."""
        from assembly_sim.training.devices import torch_threads

        with torch_threads(self.settings.train.torch_threads):
            return self.policies.scored(spec, settings, progress, choice)
