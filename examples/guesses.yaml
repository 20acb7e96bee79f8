# The tutorial's pump line before `fit`. Its figures are illustrative: they describe no real plant.
version: 1
name: pump
time_unit: min
part_value: 25
crews: 1
tasks: tasks.csv

calendar:
  shifts: [Mon-Fri 06:00-22:00]
  windows:
    - {when: Sat 06:00-14:00, crews: 1, cost_factor: 1.25}
practice:
  - {service: [S1, S2, S4], every: 4 weeks, in: window}
  - {service: S3, every: 4 weeks, in: window, required: true}  # its warranty demands it
routines:
  - {name: light curtain test, machine: S1, every: 3 months, time: 30 min, last: 2025-02-01}

reassignment: {cost: 0.5, away_factor: 1.1}

station_defaults:
  buffer: 3
  wear: {model: weibull, shape: 2, scale: 1000 h}  # a guess, as are the jobs
  preventive: {time: 1 h, cost: 300}
  corrective: {time: 4 h, cost: 1500}

stations: [S1, S2, S3, S4]
