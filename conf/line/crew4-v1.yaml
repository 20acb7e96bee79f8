# Four unlike machines compete for one crew. Illustrative figures, after the travelling-maintainer problem without its travel.
name: crew4-v1
time_unit: step
part_value: 0
crews: 1
review_interval: 1
station_defaults:
  time: 1
  preventive: {time: 1, cost: 1}
  corrective: {time: 1, cost: 9}
stations:
- {name: A, wear: &q2 {levels: 4, life: [5, 3.333333333, 3.333333333, 3.333333333], tick: 1, clock: calendar}}
- {name: B, wear: *q2}
- {name: C, wear: &q3 {levels: 4, life: [5, 1.428571429, 1.428571429, 1.428571429], tick: 1, clock: calendar}}
- {name: D, wear: *q3}
