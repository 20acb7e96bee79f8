"""`python -m assembly_sim.export run=DIR`: write a run's networks as ONNX files."""

from importlib.util import find_spec
from pathlib import Path

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import say
from assembly_sim.support.settings import Settings


class ExportSettings(Settings):
    """ExportSettings holds the keys of conf/export.yaml."""

    run: str | None


def main(cfg: DictConfig) -> None:
    """Write an ONNX file for each agent, and name their features and actions in results.json.

    They replace any earlier export in the folder. Raises InputError if the run has no agents.
    """
    settings = validated(ExportSettings, cfg)
    if settings.run is None:
        raise InputError("name the folder of a training run: run=DIR")
    if not find_spec("onnxscript"):
        raise InputError('this needs onnx. In your clone, run: pip install ".[onnx]"')
    from assembly_sim.training.actors import actors_of
    from assembly_sim.training.trained import Trained

    trained = Trained.load(Path(settings.run))
    if not (actors := actors_of(trained)):
        raise InputError(f"{settings.run}: has no agents. Its rule is in maintenance_plan.csv")
    with run_folder().claimed("export") as folder:
        folder.clear()
        for role, actor in actors.items():
            actor.save_onnx(folder / f"{role}.onnx")
            say(f"Network: {folder / f'{role}.onnx'}")
        descriptions = {
            role: {
                "environment": actor.environment,
                "keywords": actor.keywords,
                "features": actor.features,
                "actions": actor.actions,
            }
            for role, actor in actors.items()
        }
        folder.write_results({"line": trained.spec.name, "agents": descriptions})
    say(f"Their features and actions: {folder.results_file}")


if __name__ == "__main__":
    launch("export", main)
