"""Carry out a whole training run: tune the rules, train, test, and write the folder.

The agents train and are validated on the coarse line if there is one, and are tested on the real
line. The run is saved now and then, and when it is told to stop, so that it can be resumed.
"""

import logging
import os
import time
from dataclasses import replace
from typing import Any

from assembly_sim.agents.agent import STALLED_AFTER, DivergedError, Weights
from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.first_answer import first_answer
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.run_warnings import log_warnings
from assembly_sim.evaluation.scoring import score_policies
from assembly_sim.io.runs import checkpoints
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.formats import POLICY, RESUME
from assembly_sim.io.runs.results import LEARNED, Scores
from assembly_sim.model.practice import without_practice
from assembly_sim.model.spec import Line
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import Progress
from assembly_sim.training.devices import chosen_device, torch_threads
from assembly_sim.training.loop import Trainer, is_spread_step
from assembly_sim.training.monitor import Monitor
from assembly_sim.training.roles import DEFERRING_MARGIN, LearnedPolicy
from assembly_sim.training.run_warnings import coarse_warnings, training_warnings
from assembly_sim.training.section import pretrain_on_section
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import Sizes, learning_roles, learns_switches, sizes_for
from assembly_sim.training.static_features import static_features_of
from assembly_sim.training.stopping import StopRequested, StopRequests, stop_requests
from assembly_sim.training.switch_run import LearnedSwitches, learn_switches
from assembly_sim.training.trained import Trained
from assembly_sim.training.validation import Validator
from assembly_sim.training.warm_start import borrowed_weights

log = logging.getLogger(__name__)

METRIC_POINTS = 200
"""The number of times in a run that the metrics are logged and the progress bar is moved."""
START_AFRESH = "Delete it to train this run again from the start"


def complete_run(
    folder: RunFolder, spec: Line, settings: TrainSettings, progress: Progress
) -> Scores:
    """Carry the run in `folder` on from wherever it is to its end, and return its results.

    Once the run is finished, its resume.pt is deleted.
    """
    if not folder.is_finished:
        event_files = f"{folder.tensorboard.name}/events.out.tfevents.*.{os.getpid()}.*"
        with torch_threads(settings.train.torch_threads), folder.keeper.lending(event_files):
            _Run(folder, spec, settings, progress).complete()
    results = folder.read_scores()
    if folder.owns(folder.resume_file):
        folder.keeper.delete([folder.resume_file.name])
    return results


class _Run:
    """A _Run is an unfinished training run: a new one, or one read from its folder's resume.pt."""

    def __init__(self, folder: RunFolder, spec: Line, settings: TrainSettings, progress: Progress):
        """Load the checkpoint, or else plan and tune the rules. Then set up the training.

        This logs the warnings and a new run's first answer, and opens the TensorBoard file. Raises
        InputError if the run cannot be made, or the checkpoint does not fit.
        """
        self.folder = folder
        self.settings = settings
        self.progress = progress
        self.device = chosen_device(settings.device)
        saved = None
        if folder.resume_file.exists():
            saved = checkpoints.load(folder.resume_file, RESUME, START_AFRESH)
        progress.begin("Checking the line")
        self.warnings = log_warnings(training_warnings(spec, settings))
        if saved:
            self.trained = self.saved_policy(saved, spec)
        else:
            initial_weights, features = borrowed_weights(home_arrays(spec), settings)
            self.trained = self.plan_and_tune(spec, features)

        line = self.trained.arrays()
        rule = RulePolicy(line, self.trained.baselines.best)
        self.experiment = Experiment.set_up(spec, line, settings, rule)
        if not saved:
            log.info(first_answer(self.experiment, rule.rule))

        training = self.experiment
        if spec.practice:
            training = Experiment.set_up(spec, without_practice(line), settings, rule)
        training = self.trained.on_training_line(training)
        self.validator = Validator(training, RulePolicy(training.line, rule.rule))
        if saved:
            sizes = Sizes(**saved["trainer"]["sizes"])
        else:
            sizes = sizes_for(line, settings, features, learns_switches(settings, rule.rule))
        # An agent that picks plans evens out the loads by itself, and learns that worse with cards.
        picks_plans = "reassignment" in learning_roles(line, settings, sizes.switch_steps > 0)
        self.trained = replace(self.trained, drops_cards=picks_plans)
        partner = rule.rule.without_sharing() if picks_plans else rule.rule
        self.trainer = Trainer(
            training.line, settings, RulePolicy(training.line, partner), self.device, sizes
        )
        if saved:
            self.restore(saved)
            if not folder.owns(folder.resume_file):  # as when it was put back from a backup
                folder.keeper.keep_copies([folder.resume_file.name])
        else:
            self.trainer.begin_with(initial_weights)
        self.switches: LearnedSwitches | None = None
        saved_metrics = saved["figures"] if saved else {}
        self.monitor = Monitor(folder.tensorboard, self.trainer.decisions, saved_metrics)

    def plan_and_tune(self, spec: Line, features: int) -> Trained:
        """Work out the plans and tune the rules. Return them as a policy with no weights yet."""
        settings = self.settings
        line = planned_arrays(spec, self.progress)
        unlike_log = types_unlike_log(spec, line, settings)
        baselines = tune_rules(
            line, settings.tuning.effort, settings.threads, self.progress, unlike_log
        )
        static_features = static_features_of(coarse(line))
        return Trained(spec, line.plans, settings, baselines, {}, features, static_features)

    def saved_policy(self, saved: dict[str, Any], spec: Line) -> Trained:
        """Return a checkpoint's plans and rules. Raise InputError if it is another run's."""
        path = self.folder.resume_file
        trained = Trained.from_content(POLICY.unstamped(saved["run"], path), path)
        if trained.spec != spec or not trained.settings.is_like(self.settings):
            raise InputError(
                f"{self.folder.resume_file}: belongs to another line or other settings than "
                f"those in this folder. {START_AFRESH}"
            )
        return trained

    def restore(self, saved: dict[str, Any]) -> None:
        """Load the trainer and the learning curve from a checkpoint, or raise InputError."""
        try:
            self.trainer.load_state_dict(saved["trainer"])
        except (KeyError, RuntimeError, TypeError, ValueError):
            raise InputError(
                f"{self.folder.resume_file}: does not fit this version of assembly-sim. "
                f"{START_AFRESH}"
            ) from None
        self.validator.load_state_dict(saved["selection"], self.policy_of)

    def policy_of(self, weights: dict[Role, Weights], margins: dict[Role, float]) -> LearnedPolicy:
        """Return the policy that has these weights and margins, on the training line."""
        trained = replace(self.trained, weights=weights, margins=margins)
        return trained.policy(self.validator.experiment.line)

    def complete(self) -> None:
        """Train and test the agents, then close the monitor. Raise InputError if they diverge."""
        try:
            self.train()
            self.test()
        except DivergedError as error:
            raise InputError(f"Training stopped: {error}. Try a lower learner.lr") from None
        finally:
            self.monitor.close()

    def train(self) -> None:
        """Train to the end. On Ctrl-C or SIGTERM, save the run and raise KeyboardInterrupt."""
        self.monitor.add_learning_curve_chart()
        self.saved_at = time.monotonic()
        with stop_requests() as stop:
            # A new run is saved at once, so that its plans and tuned rules are not lost.
            self.save_if_overdue(anyway=not self.folder.resume_file.exists())
            try:
                self.take_remaining_steps(stop)
            except StopRequested:
                self.save()
                message = f"Stopped after {self.trainer.decisions:,} decisions, and saved."
                raise KeyboardInterrupt(message) from None

    def take_remaining_steps(self, stop: StopRequests) -> None:
        """Take the remaining steps of training, and log, validate and save as each falls due."""
        trainer = self.trainer
        if trainer.step == 0 and trainer.sizes.section_decisions:
            with stop.allowed():  # this part is not saved, so a run that resumes does it again
                spec = self.trained.spec
                pretrain_on_section(trainer, spec, self.settings, self.device, self.progress)
        self.progress.begin("Training", trainer.steps * trainer.lines)
        self.evaluate_if_due(stop)
        while trainer.step < trainer.steps:
            trainer.take_step()
            if self.is_due(METRIC_POINTS):
                self.monitor.log_learning(trainer)
                self.progress.reach(trainer.decisions)
            self.evaluate_if_due(stop)
            self.save_if_overdue(anyway=trainer.step == trainer.steps)
        if trainer.sizes.switch_steps:
            with stop.allowed():  # this part is not saved either
                self.switches = learn_switches(
                    self.experiment, self.trained, trainer, self.monitor, self.device, self.progress
                )

    def save_if_overdue(self, anyway: bool = False) -> None:
        """Save the run if its last save is `train.checkpoint_seconds` old, or if `anyway`."""
        if anyway or time.monotonic() - self.saved_at >= self.settings.train.checkpoint_seconds:
            self.save()
            self.saved_at = time.monotonic()

    def is_due(self, times: int) -> bool:
        """Return whether this step is one of `times` that are evenly spread over training.

        The last step is always due, and so is the first at which the run may stop early.
        """
        step, sizes = self.trainer.step, self.trainer.sizes
        if step in (sizes.steps, sizes.trial_steps or None):
            return True
        return is_spread_step(step, sizes.steps, times)

    def evaluate_if_due(self, stop: StopRequests) -> None:
        """Add a point to the learning curve if one is due, and end a training with no promise.

        A request to stop takes effect here. Scoring can take long and changes nothing else, so a
        stop cuts it short, and it is done again on resuming.
        """
        trainer = self.trainer
        points = self.validator.points
        is_scored = bool(points) and points[-1]["decisions"] == trainer.decisions
        evaluations = self.settings.train.evaluations
        has_learned_before = trainer.step == 0 and bool(self.settings.start_from)
        with stop.allowed():
            if not is_scored and (has_learned_before or self.is_due(evaluations)):
                score = self.validator.add(trainer.decisions, trainer.policy)
                self.monitor.log_evaluation(
                    trainer.decisions, score, self.validator.rule_profit_rate
                )
        may_stop_early = 0 < trainer.sizes.trial_steps <= trainer.step and self.is_due(evaluations)
        if may_stop_early and not self.validator.is_promising(trainer.progress, trainer.partner):
            trainer.stop()

    def save(self) -> None:
        """Write resume.pt, from which the run can go on."""
        self.monitor.flush()
        content = {
            "run": POLICY.stamped(self.trained.content()),
            "trainer": self.trainer.state_dict(),
            "selection": self.validator.state_dict(),
            "figures": self.monitor.metrics(self.trainer),
        }
        checkpoints.save(self.folder.resume_file, RESUME, content)

    def with_or_without_cards(self, trained: Trained) -> Trained:
        """Return the policy with the rule's cards or without them, whichever validation prefers."""
        line = self.validator.experiment.line
        moves_tasks = trained.policy(line).network_for("reassignment") is not None
        with_cards = replace(trained, drops_cards=False)
        if not (moves_tasks and trained.baselines.best.shared_tasks):
            return with_cards
        return with_cards if self.validator.prefers(with_cards.policy(line)) else trained

    def test(self) -> None:
        """Choose the weights and margins, save the policy, test it, and write the results."""
        self.progress.begin("Choosing how far to depart from the rule")
        self.validator.choose_weights_and_margins(self.policy_of, self.settings.learner.margins)
        weights, margins = self.validator.chosen["weights"], self.validator.chosen["margins"]
        agents, decisions = self.trainer.agents, self.trainer.decisions
        if switches := self.switches:
            weights = weights | switches.validator.chosen["weights"]
            margins = margins | switches.validator.chosen["margins"]
            agents = {**agents, "reassignment": switches.trainer.agent}
            decisions += switches.trainer.decisions
        trained = self.with_or_without_cards(
            replace(self.trained, weights=weights, margins=margins)
        )
        self.progress.begin("Reading a rule off the agents")
        trained = trained.with_short_rule(self.experiment)
        trained.save(self.folder)
        if any(agent.stalled >= STALLED_AFTER for agent in agents.values()):
            self.warnings.append("An agent's gradients were all zero at the end of training.")

        policy = trained.policy(self.experiment.line)
        rules = trained.baselines.rules
        scored = score_policies(self.experiment, policy, rules, self.warnings, self.progress)
        scored.write_replications(self.folder.replications_file)
        results = scored.results
        results["training"] = {
            "agents": list(agents),
            "decisions": decisions,
            "stopped_early": self.trainer.steps < self.trainer.sizes.steps,
            "deferring": [role for role, margin in margins.items() if margin >= DEFERRING_MARGIN],
            "drops_cards": trained.drops_cards,
            "device": self.device,
            "torch_threads": self.settings.train.torch_threads,
        }
        results["validation"] = validation = self.validator.summary()
        if switches:
            results["switch_validation"] = switches.validator.summary()
        if (lot := int(self.validator.experiment.line.parameters.lot)) > 1:
            validation["lot"] = lot
            # The coarse line cannot show what the switches earn, so its lead is not the test's.
            lead = self.validator.lead() if policy.partner is policy.rule else None
            results["warnings"] += coarse_warnings(results, lead, self.validator.rule.rule)
        metrics = {
            "result/validation_profit_rate": validation["profit_rate"],
            "result/test_profit_rate": results["policies"][LEARNED]["profit_rate"]["mean"],
            "result/gain": results["gain"]["mean"] or 0.0,
        }
        self.monitor.log_outcome(trained.spec, self.settings, metrics, decisions + 1)
        self.monitor.flush()
        self.folder.write_scores(results)
