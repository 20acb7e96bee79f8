"""The answer in one sentence."""

from assembly_sim.runs.results import Scores


def verdict(results: Scores) -> str:
    """What the agents earn against the best rule, from the results of a run."""
    gain, rule = results["gain"], f"the best tuned rule, {results['best_rule']}"
    if gain["mean"] is None:
        return f"No gain can be given in percent, because {rule}, earns exactly nothing."
    if gain["low"] is None:
        return f"One replication cannot tell the agents ({gain['mean']:+.1%}) from {rule}."
    interval = f"95% interval {gain['low']:+.1%} to {gain['high']:+.1%}"
    if gain["low"] > 0:
        return f"The agents earn {gain['mean']:.1%} more than {rule} ({interval})."
    if gain["high"] < 0:
        return f"The agents earn {-gain['mean']:.1%} less than {rule} ({interval}): use the rule."
    return f"There is no clear difference between the agents and {rule} ({interval})."
