"""Score a maintenance rule of your own beside the tuned rules, on the same random numbers.

python examples/own_rule.py [LINE]
"""

import sys

import assembly_sim
from assembly_sim import LineView


def service_behind_a_buffer(view: LineView) -> str | None:
    """Service a station at half wear if the buffer after it can bridge the stop, else later."""
    for station in sorted(view.stations, key=lambda one: -one.level / one.failure_level):
        bridged = station.buffer >= station.buffer_places
        due = station.level >= (0.5 if bridged else 0.7) * station.failure_level
        if due and f"maintain {station.name}" in view.legal:
            return f"maintain {station.name}"
    return None


def main(line: str = "markov3", settings: dict | None = None) -> None:
    results = assembly_sim.evaluate_policy(
        line, maintenance=service_behind_a_buffer, settings=settings or {"eval.replications": 100}
    )
    for name, figures in results["policies"].items():
        print(f"{name:28} {figures['profit_rate']['mean']:.4g} per {results['time_unit']}")
    gain = "{mean:+.1%} (95% interval {low:+.1%} to {high:+.1%})".format(**results["gain"])
    print(f"Gain over {results['best_rule']}: {gain}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
