# @package _global_
# Optuna's search for the learner's settings with the highest validation profit rate.
defaults:
  - override /hydra/launcher: joblib
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 24
    n_jobs: 2             # trials at a time
    max_failure_rate: 1   # a trial that fails is recorded, and the search goes on
    sampler:
      seed: 0             # so that a repeated search proposes the same trials
    params:
      learner.lr: tag(log, interval(0.0005, 0.01))
      learner.tau: tag(log, interval(0.005, 0.1))
      learner.n_steps: choice(2, 4, 8)
      learner.horizon: choice(1000, 3000, 6000)
