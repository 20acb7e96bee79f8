defaults:
  - shared
  - agent: both
  - learner: dqn
  - _self_

# Trains a learner on the lines whose optimum is known. See docs/python.md.
lines: null      # such as [crew4-v1,markov3-v1]; by default all
seeds: 3         # each line is trained with the seeds from 0 up
plugin: null     # your own network or learner: a .py file or a module
steps: 400000    # decisions in each training
replications: 2000   # in each test
threads: 2       # cores for the fast engine; no result depends on it
