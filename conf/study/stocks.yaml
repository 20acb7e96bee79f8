# @package _global_
# Every spare with a stock of 0 to 4.
defaults:
  - override /hydra/launcher: joblib

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      change.stock: range(5)
