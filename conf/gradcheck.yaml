defaults:
  - shared
  - line: gearmotor
  - agent: both
  - learner: dqn
  - _self_

line_file: null   # your own line, in place of `line`
seed: 0
entries: 20       # weights checked in each layer
