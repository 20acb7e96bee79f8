version: 1
name: markov3
time_unit: min
models: {part: 1.0}
tasks: []
stations:
- name: A
  time: 0.4
  buffer: 4
  task_time: {dist: exponential, mean: 1.0}
  wear: {model: markov, levels: 4, life: 12.0, slowdown: 0.0, scrap: 0.0, shock: 0.0, clock: operating}
  preventive:
    time: {dist: exponential, mean: 2.0}
    cost: 0.0
    restores: 1.0
    aging: 1.0
  corrective:
    time: {dist: exponential, mean: 10.0}
    cost: 0.0
- name: B
  time: 1.0
  buffer: 4
  task_time: {dist: exponential, mean: 1.0}
  wear: {model: markov, levels: 4, life: 60.0, slowdown: 0.0, scrap: 0.0, shock: 0.0, clock: operating}
  preventive:
    time: {dist: exponential, mean: 2.0}
    cost: 0.0
    restores: 1.0
    aging: 1.0
  corrective:
    time: {dist: exponential, mean: 10.0}
    cost: 0.0
- name: C
  time: 0.4
  buffer: 4
  task_time: {dist: exponential, mean: 1.0}
  wear: {model: markov, levels: 4, life: 12.0, slowdown: 0.0, scrap: 0.0, shock: 0.0, clock: operating}
  preventive:
    time: {dist: exponential, mean: 2.0}
    cost: 0.0
    restores: 1.0
    aging: 1.0
  corrective:
    time: {dist: exponential, mean: 10.0}
    cost: 0.0
crews: 1
part_value: 1.0
reassignment: {cost: 0.0, away_factor: 1.0, time: 0.0}
review_interval: 1.0
interrupted_part: resume
