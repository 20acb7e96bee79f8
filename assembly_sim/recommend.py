"""`python -m assembly_sim.recommend run=DIR state=FILE`: say what a run's policy would do now."""

import json
import sys
from pathlib import Path
from typing import Literal

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.cli.arguments import with_policy_aside, with_typed_policy
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import say
from assembly_sim.support.settings import Settings


class RecommendSettings(Settings):
    """RecommendSettings holds the keys of conf/recommend.yaml."""

    run: str | None
    state: str | None
    line_file: str | None
    policy: Literal["learned", "best_rule", "practice"] | None
    as_json: bool


def main(cfg: DictConfig) -> None:
    """Print the advice for the state file, and write it to results.json."""
    settings = validated(RecommendSettings, with_typed_policy(cfg))
    folder = run_folder()
    if settings.run is None:
        raise InputError("name the folder of a run of train or evaluate: run=DIR state=FILE")
    run = Path(settings.run)
    if settings.state is None:
        example = run / "example_state.yaml"
        raise InputError(f"name a file with today's state: state=FILE. Start from {example}")
    from assembly_sim.operations.advice.followed import followed
    from assembly_sim.operations.advice.recommendation import recommend

    trained = followed(run, settings.policy, settings.line_file)
    advice = recommend(trained, settings.state)
    with folder.claimed("recommend", [Path(settings.state)]):
        folder.write_results({"line": trained.spec.name, **advice.to_dict()})
    path = folder.results_file
    as_json = json.dumps(folder.read_results(), indent=2)
    say(as_json if settings.as_json else f"{advice}\nAs JSON: {path}")


if __name__ == "__main__":
    sys.argv[1:] = with_policy_aside(sys.argv[1:])
    launch("recommend", main)
