# @package _global_
# Every combination of crews, buffers and the cost of a failure. null keeps the line's own figure.
defaults:
  - override /hydra/launcher: joblib

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      change.crews: 1,2
      change.buffer: null,1,8
      change.failure_cost_factor: 1,2
