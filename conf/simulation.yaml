# @package _global_
defaults:
  - change
  - _self_
  - study: null

# What `train` and `evaluate` share.
line_file: null   # your own line, in place of `line`
plugin: null      # your own network or learner: a .py file or a module
seed: 0
engine: fast      # fast or simpy
threads: 2        # cores for the fast engine and the two agents; no result depends on it

tuning:
  effort: 1       # multiplies the simulation spent on tuning the rules

eval:             # null: worked out from the line, to know the gain to about 0.3%
  replications: null
  warmup: null    # in the line's time unit
  horizon: null   # measured, after the warm-up
  start: null     # worn or new; by default worn, and new with a stated warmup
