"""The README's table of headline figures, from what the other benchmarks have measured."""

import learning
import simulators
import trial
import worlds
from pages import percent, table

from assembly_sim.support.intervals import standing


def span(shares: list[float]) -> str:
    return f"{min(shares):+.1%} to {max(shares):+.1%}"


def on_the_default_line() -> list[str]:
    gains = [run["gain"]["mean"] for run in learning.runs_of("gearmotor")]
    return [
        "The agents' profit over the best tuned rule, on the default line",
        f"**{percent(learning.median_run('gearmotor')['gain'])}%**, with one run's 95% interval. "
        f"{len(gains)} seeds give {span(gains)}.",
    ]


def on_fresh_lines() -> list[list[str]]:
    runs = list(learning.fresh_runs().values())
    leads = [run["gain"]["mean"] for run in runs if standing(run["gain"]) == "ahead"]
    behind = learning.standings(runs, "gain")["behind"]
    over_practice = [run["gain_over_practice"]["mean"] for run in runs]
    better = learning.standings(runs, "gain_over_practice")["ahead"]
    return [
        [
            f"The same on {len(runs)} generated lines, on which no default was chosen",
            f"**Clearly ahead on {len(leads)}**, by at most {max(leads, default=0):.1%}. "
            f"Clearly behind on {behind}.",
        ],
        [
            "The advice over those lines' practice, a service at half the typical life",
            f"**{span(over_practice)}** of profit. Clearly ahead on {better}.",
        ],
    ]


def from_an_export() -> list[list[str]]:
    outside, inside = worlds.summary(worlds.outcomes_of()), trial.summary()
    return [
        [
            "The best rule from an export, on invented plants that another simulator scores. "
            "Most break our model.",
            f"**{outside['share']}** of the attainable gain. Its interval holds on "
            f"{outside['the interval holds']}, and it loses on {outside['plants that lose']}.",
        ],
        [
            "The same on plants that obey the model, scored on coarse copies of their lines",
            f"**{inside['earned, of what was attainable']}**. Its interval holds on "
            f"{inside['the interval holds']}, and it loses on {inside['plants that lose']}.",
        ],
    ]


def figures() -> dict[str, str]:
    lead = simulators.beside_simantha()["fast_lead"]
    speed = ["The compiled engine beside Simantha, on one core", f"**{lead:.0f} times** as fast."]
    rows = [on_the_default_line(), *on_fresh_lines(), *from_an_export(), speed]
    return {"headlines": table(["What is measured, all in simulation", "Result"], rows)}
