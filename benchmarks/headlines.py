"""The README's table of headline figures, from what the other benchmarks have measured."""

import learning
import simulators
import trial
import worlds
from pages import percent, table

from assembly_sim.support.intervals import standing


def span(shares: list[float], decimals: int) -> str:
    return f"{min(shares):+.{decimals}%} to {max(shares):+.{decimals}%}"


def on_the_default_line() -> list[str]:
    gains = [run["gain"]["mean"] for run in learning.runs_of("gearmotor")]
    return [
        "The agents' profit over the best tuned rule, on the default line",
        f"**{percent(learning.median_run('gearmotor')['gain'])}%**. "
        f"That is one run's 95% interval. {len(gains)} seeds give {span(gains, 2)}.",
    ]


def on_fresh_lines() -> list[list[str]]:
    runs = list(learning.fresh_runs().values())
    leads = [run["gain"]["mean"] for run in runs if standing(run["gain"]) == "ahead"]
    behind = learning.standings(runs, "gain")["behind"]
    over_practice = [run["gain_over_practice"]["mean"] for run in runs]
    better = learning.standings(runs, "gain_over_practice")["ahead"]
    return [
        [
            f"The same on {len(runs)} generated lines that played no part in tuning, a seed each",
            f"**Clearly ahead on {len(leads)}**, by at most {max(leads, default=0):.1%}. "
            f"Clearly behind on {behind}, where the rule is advised.",
        ],
        [
            "The advice over an untuned practice on those lines: service at half the typical life",
            f"**{span(over_practice, 0)}** of profit. Clearly ahead on {better}.",
        ],
    ]


def risks(summary: dict[str, str]) -> str:
    held, losers = summary["the interval holds"], summary["plants that lose"]
    return f"The promised range holds the true gain on {held} plants. The advice loses on {losers}."


def from_an_export() -> list[list[str]]:
    outside, inside = worlds.summary(worlds.outcomes_of()), trial.summary()
    return [
        [
            "The rule alone, fitted to the exports of invented plants. Another simulator scores "
            "it, and most fail in ways that plain wear does not.",
            f"**{outside['share']}** of the attainable gain over practice. {risks(outside)}",
        ],
        [
            "The same on plants that obey the model, scored on coarse copies of their lines",
            f"**{inside['earned, of what was attainable']}**. {risks(inside)}",
        ],
    ]


def figures() -> dict[str, str]:
    lead = simulators.beside_simantha()["fast_lead"]
    speed = ["The compiled engine beside Simantha, on one core", f"**{lead:.0f} times** as fast."]
    rows = [on_the_default_line(), *on_fresh_lines(), *from_an_export(), speed]
    return {"headlines": table(["What is measured, all in simulation", "Result"], rows)}
