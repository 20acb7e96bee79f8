"""`python -m assembly_sim.fit log=FILE`: estimate lives and job times from a plant's records."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated


def main(cfg: DictConfig) -> None:
    """Writes the estimates into the run folder."""
    from assembly_sim.cli.fit import FitSettings, run_fit

    settings = validated(FitSettings, cfg)
    with run_folder().claimed("fit", settings.inputs) as folder:
        run_fit(settings, folder)


if __name__ == "__main__":
    launch("fit", main)
