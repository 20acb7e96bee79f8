"""Check the agents' gradients: autograd against central differences in float64, by layer."""

from omegaconf import DictConfig

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.cli.app import chosen_line, input_files, launch, run_folder, validated
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import say


def main(cfg: DictConfig) -> float:
    """Print each layer's check, write results.json, and return the largest relative error.

    Raises InputError if that error is too big.
    """
    from assembly_sim.training.settings import GradcheckSettings

    settings = validated(GradcheckSettings, cfg)
    spec = chosen_line(cfg)
    # Torch is slow to import, so bad input is refused first.
    from assembly_sim.support.progress_bar import showing_progress
    from assembly_sim.training.gradients import TOLERANCE, check_agents

    with showing_progress():
        checks = check_agents(planned_arrays(spec), settings)
    for role, layers in checks.items():
        say(f"{role:<36}{'checked':>8}{'gradient norm':>15}{'relative error':>16}")
        for name, layer in layers.items():
            say(f"  {name:<34}{layer.checked:>8}{layer.norm:>15.2e}{layer.error:>16.1e}")
    worst = max(layer.error for layers in checks.values() for layer in layers.values())
    agents = {
        role: {name: layer._asdict() for name, layer in layers.items()}
        for role, layers in checks.items()
    }
    results = {
        "line": spec.name,
        "passed": worst <= TOLERANCE,
        "max_error": worst,
        "agents": agents,
    }
    with run_folder().claimed("gradcheck", input_files(cfg)) as folder:
        folder.write_results(results)
    if not results["passed"]:
        raise InputError(
            f"autograd is off by {worst:.1e}, above {TOLERANCE:g}. Look for a detached value "
            "between the layers with large errors and the loss"
        )
    say(f"The gradients are right: the largest error is {worst:.1e}.\nFiles: {run_folder()}")
    return worst


if __name__ == "__main__":
    launch("gradcheck", main)
