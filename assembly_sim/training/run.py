"""A whole run: tune the rules, train, test, and write the folder."""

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
from assembly_sim.evaluation.run_warnings import announced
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
from assembly_sim.training.loop import Trainer
from assembly_sim.training.monitor import Monitor
from assembly_sim.training.roles import DEFERRING, LearnedPolicy
from assembly_sim.training.run_warnings import coarse_warnings, training_warnings
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import Sizes, sizes_for
from assembly_sim.training.static_features import static_features_of
from assembly_sim.training.stopping import StopRequested, StopRequests, stop_requests
from assembly_sim.training.trained import Trained
from assembly_sim.training.validation import Validator
from assembly_sim.training.warm_start import borrowed_weights

log = logging.getLogger(__name__)

METRIC_POINTS = 200
START_AFRESH = "Delete it to train this run again from the start"


def complete_run(
    folder: RunFolder, spec: Line, settings: TrainSettings, progress: Progress
) -> Scores:
    """Carry the run in `folder` on from wherever it is to its end, and return its results."""
    if not folder.is_finished:
        event_files = f"{folder.tensorboard.name}/events.out.tfevents.*.{os.getpid()}.*"
        with torch_threads(settings.train.torch_threads), folder.keeper.lending(event_files):
            _Run(folder, spec, settings, progress).complete()
    results = folder.read_scores()
    if folder.owns(folder.resume_file):
        folder.keeper.delete([folder.resume_file.name])
    return results


class _Run:
    def __init__(self, folder: RunFolder, spec: Line, settings: TrainSettings, progress: Progress):
        self.folder, self.settings, self.progress = folder, settings, progress
        self.device = chosen_device(settings.device)
        saved = None
        if folder.resume_file.exists():
            saved = checkpoints.load(folder.resume_file, RESUME, START_AFRESH)
        progress.begin("Checking the line")
        self.warnings = announced(training_warnings(spec, settings))
        borrowed, features = ({}, 0) if saved else borrowed_weights(home_arrays(spec), settings)
        self.trained = self.reopen(saved, spec) if saved else self.prepare(spec, features)
        line = self.trained.arrays()
        rule = RulePolicy(line, self.trained.baselines.best)
        self.experiment = Experiment.set_up(spec, line, settings, rule)
        if not saved:
            log.info(first_answer(self.experiment, rule.rule))
        plain = self.experiment
        if spec.practice:
            plain = Experiment.set_up(spec, without_practice(line), settings, rule)
        rough = self.trained.on_training_line(plain)
        self.selection = Validator(rough, RulePolicy(rough.line, rule.rule))
        sizes = Sizes(**saved["trainer"]["sizes"]) if saved else sizes_for(line, settings, features)
        self.trainer = Trainer(rough.line, settings, self.selection.rule, self.device, sizes)
        if saved:
            self.restore(saved)
            if not folder.owns(folder.resume_file):  # as when it was put back from a backup
                folder.keeper.keep_copies([folder.resume_file.name])
        else:
            self.trainer.begin_with(borrowed)
        latest = saved["figures"] if saved else {}
        self.monitor = Monitor(folder.tensorboard, self.trainer.decisions, latest)

    def prepare(self, spec: Line, features: int) -> Trained:
        line, settings = planned_arrays(spec, self.progress), self.settings
        as_today = types_unlike_log(spec, line, settings)
        baselines = tune_rules(
            line, settings.tuning.effort, settings.threads, self.progress, as_today
        )
        figures = static_features_of(coarse(line))
        return Trained(spec, line.plans, settings, baselines, {}, features, figures)

    def reopen(self, saved: dict[str, Any], spec: Line) -> Trained:
        path = self.folder.resume_file
        trained = Trained.from_content(POLICY.unstamped(saved["run"], path), path)
        if trained.spec != spec or not trained.settings.is_like(self.settings):
            raise InputError(
                f"{self.folder.resume_file}: belongs to another line or other settings than "
                f"those in this folder. {START_AFRESH}"
            )
        return trained

    def restore(self, saved: dict[str, Any]) -> None:
        try:
            self.trainer.load_state_dict(saved["trainer"])
        except (KeyError, RuntimeError, TypeError, ValueError):
            raise InputError(
                f"{self.folder.resume_file}: does not fit this version of assembly-sim. "
                f"{START_AFRESH}"
            ) from None
        self.selection.load_state_dict(saved["selection"], self.policy_of)

    def policy_of(self, weights: dict[Role, Weights], margins: dict[Role, float]) -> LearnedPolicy:
        trained = replace(self.trained, weights=weights, margins=margins)
        return trained.policy(self.selection.experiment.line)

    def complete(self) -> None:
        try:
            self.train()
            self.test()
        except DivergedError as error:
            raise InputError(f"Training stopped: {error}. Try a lower learner.lr") from None
        finally:
            self.monitor.close()

    def train(self) -> None:
        self.monitor.lay_out()
        self.saved_at = time.monotonic()
        with stop_requests() as stop:
            self.save_if_overdue(not self.folder.resume_file.exists())  # keeps the plans and rules
            try:
                self.learn(stop)
            except StopRequested:
                self.save()
                message = f"Stopped after {self.trainer.decisions:,} decisions, and saved."
                raise KeyboardInterrupt(message) from None

    def learn(self, stop: StopRequests) -> None:
        trainer = self.trainer
        self.progress.begin("Training", trainer.steps * trainer.lines)
        self.evaluate_if_due(stop)
        while trainer.step < trainer.steps:
            trainer.take_step()
            if self.is_due(METRIC_POINTS):
                self.monitor.learning(trainer)
                self.progress.reach(trainer.decisions)
            self.evaluate_if_due(stop)
            self.save_if_overdue(trainer.step == trainer.steps)

    def save_if_overdue(self, anyway: bool = False) -> None:
        if anyway or time.monotonic() - self.saved_at >= self.settings.train.checkpoint_seconds:
            self.save()
            self.saved_at = time.monotonic()

    def is_due(self, times: int) -> bool:
        """Whether this step is one of `times` evenly spread over training, or ends the trial."""
        step, sizes = self.trainer.step, self.trainer.sizes
        if step in (sizes.steps, sizes.trial_steps or None):
            return True
        return step * times // sizes.steps > max(0, step - 1) * times // sizes.steps

    def evaluate_if_due(self, stop: StopRequests) -> None:
        """It can take long and changes nothing else, so a stop cuts it short, to be done again."""
        trainer, points = self.trainer, self.selection.points
        done = bool(points) and points[-1]["decisions"] == trainer.decisions
        evaluations = self.settings.train.evaluations
        has_learned_before = trainer.step == 0 and bool(self.settings.start_from)
        with stop.allowed():
            if not done and (has_learned_before or self.is_due(evaluations)):
                score = self.selection.add(trainer.decisions, trainer.policy)
                self.monitor.evaluation(trainer.decisions, score, self.selection.rule_level)
        is_judged = 0 < trainer.sizes.trial_steps <= trainer.step and self.is_due(evaluations)
        if is_judged and not self.selection.is_promising(trainer.progress):
            trainer.stop()

    def save(self) -> None:
        self.monitor.flush()
        content = {
            "run": POLICY.stamped(self.trained.content()),
            "trainer": self.trainer.state_dict(),
        }
        curves = {
            "selection": self.selection.state_dict(),
            "figures": self.monitor.metrics(self.trainer),
        }
        checkpoints.save(self.folder.resume_file, RESUME, content | curves)

    def test(self) -> None:
        self.progress.begin("Choosing how far to depart from the rule")
        self.selection.settle(self.policy_of, self.settings.learner.margins)
        weights, margins = (self.selection.kept[key] for key in ("weights", "margins"))
        self.progress.begin("Reading a rule off the agents")
        trained = replace(self.trained, weights=weights, margins=margins)
        trained = trained.with_short_rule(self.experiment)
        trained.save(self.folder)
        if any(agent.stalled >= STALLED_AFTER for agent in self.trainer.agents.values()):
            self.warnings.append("An agent's gradients were all zero at the end of training.")
        policy, rules = trained.policy(self.experiment.line), trained.baselines.rules
        scored = score_policies(self.experiment, policy, rules, self.warnings, self.progress)
        scored.write_replications(self.folder.replications_file)
        results = scored.results
        results["training"] = {
            "agents": list(self.trainer.agents),
            "decisions": self.trainer.decisions,
            "stopped_early": self.trainer.steps < self.trainer.sizes.steps,
            "deferring": [role for role, margin in margins.items() if margin >= DEFERRING],
            "device": self.device,
            "torch_threads": self.settings.train.torch_threads,
        }
        results["validation"] = validation = self.selection.summary()
        if (lot := int(self.selection.experiment.line.parameters.lot)) > 1:
            validation["lot"] = lot
            results["warnings"] += coarse_warnings(
                results, self.selection.lead(), self.selection.rule.rule
            )
        figures = {
            "result/validation_profit_rate": validation["profit_rate"],
            "result/test_profit_rate": results["policies"][LEARNED]["profit_rate"]["mean"],
            "result/gain": results["gain"]["mean"] or 0.0,
        }
        self.monitor.outcome(trained.spec, self.settings, figures, self.trainer.decisions + 1)
        self.monitor.flush()
        self.folder.write_scores(results)
