# @package _global_
# What a sensor is worth: the line with none, with its own, and with an exact one.
defaults:
  - override /hydra/launcher: joblib

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      change.sensor: none,null,exact
