# @package _global_
# The same run on five seeds.
defaults:
  - override /hydra/launcher: joblib

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(5)
