defaults:
  - shared
  - simulation
  - line: gearmotor
  - agent: both
  - learner: dqn
  - _self_

resume: null   # the folder of a run to go on with
start_from: null   # the folder of a finished run, whose networks this one begins with
device: cpu    # cpu, cuda or auto

train:
  steps: null              # decisions; by default from the learner and the size of the line
  stop_early: null         # if the agents gain nothing on the rule; by default true, unless steps is given
  evaluations: 5           # points on the learning curve
  checkpoint_seconds: 60   # how often the state to resume from is saved
  torch_threads: 1         # more threads change the last bits of a result, and are seldom faster
