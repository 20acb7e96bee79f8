"""Scoring a policy beside the rules: the one way to results, for the commands and the API alike."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

from assembly_sim.engines.rollout import Policy, Sample
from assembly_sim.evaluation.bench import Bench
from assembly_sim.evaluation.kpis import columns, with_intervals
from assembly_sim.files.tables.writing import write_csv
from assembly_sim.intervals import gain_interval
from assembly_sim.progress import Progress
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.runs.results import LEARNED, Kpis, Scores


@dataclass(frozen=True)
class Scored:
    bench: Bench
    samples: dict[str, Sample]
    results: Scores

    def write_replications(self, path: Path) -> None:
        """A CSV with a row for each policy and replication."""

        def rows() -> Iterator[dict[str, Any]]:
            for name, sample in self.samples.items():
                table = columns(self.bench.kpis(sample))
                for number, values in enumerate(zip(*table.values(), strict=True)):
                    figures = dict(zip(table, values, strict=True))
                    yield {"policy": name, "replication": number} | figures

        write_csv(path, rows())


def score_policies(
    bench: Bench, contender: Policy | None, rules: Mapping[str, Rule], progress: Progress
) -> Scored:
    """Test `contender`, as `learned`, and the rules. The best rule is the best in this test."""
    policies: dict[str, Policy] = {LEARNED: contender} if contender else {}
    policies |= {name: RulePolicy(bench.line, rule) for name, rule in rules.items()}
    progress.begin("Testing", len(policies))
    samples = {}
    for name, policy in policies.items():
        samples[name] = bench.test(policy)
        progress.reach(len(samples))
    results = Scores(
        line=bench.spec.name,
        time_unit=bench.spec.time_unit,
        engine=bench.settings.engine,
        seed=bench.settings.seed,
        eval=bench.protocol.fields(),
        policies={
            name: cast(Kpis, with_intervals(bench.kpis(one))) for name, one in samples.items()
        },
        rules={name: asdict(rule) for name, rule in rules.items()},
    )
    best = max(rules, key=lambda name: samples[name].profit.mean())
    if len(samples) > 1:
        results["best_rule"] = best
    if contender:
        results["gain"] = gain_interval(samples[LEARNED].profit, samples[best].profit)
        progress.begin("Replaying on SimPy")
        replayed = (LEARNED, best) if contender.repeatable else (best,)
        results["engines"] = bench.agreement({name: policies[name] for name in replayed})
    return Scored(bench, samples, results)
