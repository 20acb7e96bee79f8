"""The sentences that sum up a run's results, for the terminal and the report."""

from assembly_sim.io.runs.results import Scores, has_agents


def verdict(results: Scores) -> str:
    """Return a sentence on what the agents earn against the best rule."""
    gain = results["gain"]
    rule = f"the best tuned rule, {results['best_rule']}"
    if not has_agents(results):
        return f"No agent was trained, since there is nothing to decide: use {rule}."
    if _agents_follow_best_rule(results):
        return f"The agents found nothing better than {rule}, and follow it: use the rule."
    if gain["mean"] is None:
        return f"No gain can be given in percent, because {rule}, earns exactly nothing."
    if gain["low"] is None:
        return f"One replication cannot tell the agents ({gain['mean']:+.1%}) from {rule}."
    is_small_and_precise = abs(gain["mean"]) < 0.005 and gain["high"] - gain["low"] < 0.002
    percent = ".2%" if is_small_and_precise else ".1%"
    interval = f"95% interval {gain['low']:+{percent}} to {gain['high']:+{percent}}"
    if gain["low"] > 0:
        return f"The agents earn {gain['mean']:{percent}} more than {rule} ({interval})."
    if gain["high"] < 0:
        loss = f"{-gain['mean']:{percent}}"
        return f"The agents earn {loss} less than {rule} ({interval}): use the rule."
    return f"There is no clear difference between the agents and {rule} ({interval}): use the rule."


def _agents_follow_best_rule(results: Scores) -> bool:
    """Return whether every agent always follows a rule's advice, and that rule did best."""
    training = results.get("training")
    all_defer = training and training["agents"] == training.get("deferring")
    return bool(all_defer and not results["gain"]["mean"])


def training_sentence(results: Scores) -> str | None:
    """Say whether training stopped early, and which agents only follow the rule, or None."""
    if not (training := results.get("training")):
        return None
    sentences = []
    if training.get("stopped_early"):
        sentences.append(
            f"Training stopped by itself after {training['decisions']:,} decisions, since "
            "validation showed no more to gain."
        )
    if not _agents_follow_best_rule(results):
        for role in training.get("deferring", []):
            sentences.append(f"The {role} agent found nothing better than the rule's advice.")
    if training.get("drops_cards"):
        sentences.append("The agents move tasks by themselves, and run without the cards.")
    return " ".join(sentences) or None


def saving_sentence(results: Scores) -> str | None:
    """Say what share of the cost of wear the agents save. None if that is unknown or 0."""
    saving = results.get("saving")
    if saving is None or not saving["mean"]:
        return None
    interval = ""
    if saving["low"] is not None:
        interval = f" (95% interval {saving['low']:+.1%} to {saving['high']:+.1%})"
    return f"Of what wear costs under that rule, the agents save {saving['mean']:+.1%}{interval}."
