# Four alike machines side by side, and one crew. Illustrative figures.
name: alike4-v1
time_unit: step
part_value: 1
crews: 1
review_interval: 1
stations:
- name: M
  machines: 4
  time: 1
  wear: {levels: 4, life: [5, 3.333333333, 3.333333333, 3.333333333], tick: 1, clock: calendar}
  preventive: {time: 1, cost: 1}
  corrective: {time: 1, cost: 4}
