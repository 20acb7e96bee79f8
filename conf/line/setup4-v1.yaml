# Four components with a large shared cost of access. Illustrative figures.
name: setup4-v1
time_unit: step
part_value: 0
review_interval: 5
stations:
- name: M
  time: 1
  access: {time: 0, cost: 100}
  components:
  - {name: a, wear: {levels: 6, life: 130, clock: calendar}, preventive: {time: 0, cost: 50}, corrective: {time: 0, cost: 425}}
  - {name: b, wear: {levels: 6, life: 80, clock: calendar}, preventive: {time: 0, cost: 30}, corrective: {time: 0, cost: 405}}
  - {name: c, wear: {levels: 6, life: 115, clock: calendar}, preventive: {time: 0, cost: 80}, corrective: {time: 0, cost: 455}}
  - {name: d, wear: {levels: 6, life: 80, clock: calendar}, preventive: {time: 0, cost: 90}, corrective: {time: 0, cost: 465}}
