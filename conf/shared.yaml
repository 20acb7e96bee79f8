# @package _global_
# Hydra's settings for every command. A command's config lists `shared` first in its defaults.
defaults:
  - override /hydra/job_logging: none

hydra:
  callbacks:
    guard:
      _target_: assembly_sim.cli.app.Guard
    sweep:
      _target_: assembly_sim.cli.sweep.SweepStart
  job:
    name: ${hydra.job.config_name}
    chdir: false
  # `launch` sets the suffix, so that runs started in the same second get separate folders.
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S}_${hydra.job.name}_${oc.env:ASSEMBLY_SIM_RUN_SUFFIX}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S}_${hydra.job.name}_sweep_${oc.env:ASSEMBLY_SIM_RUN_SUFFIX}
    subdir: ${hydra.job.num}
