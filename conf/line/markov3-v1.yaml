# Every time is exponential, so the best possible maintenance policy can be computed exactly.
name: markov3-v1
time_unit: min
part_value: 1
crews: 1
review_interval: 1
station_defaults:
  buffer: 4
  task_time: {dist: exponential}
  wear: {levels: 4, life: 12}
  preventive: {time: {dist: exponential, mean: 2}, cost: 0}
  corrective: {time: {dist: exponential, mean: 10}, cost: 0}
stations:
  - {name: A, time: 0.4}
  - {name: B, time: 1.0, wear: {life: 60}}
  - {name: C, time: 0.4}
