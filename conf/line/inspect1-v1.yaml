# One component with hidden wear, exact paid inspections, and jobs once a day. Illustrative figures.
name: inspect1-v1
time_unit: d
part_value: 0
crews: 0
calendar:
  windows: [{when: 'daily 00:00-00:01'}]
stations:
- name: M
  time: 0.25
  wear: {levels: 4, life: [15, 10, 8, 7], sensor: none, clock: calendar}
  inspection: {time: 0, cost: 5, noise: 0}
  preventive: {time: 0, cost: 50}
  corrective: {time: 0, cost: 425}
