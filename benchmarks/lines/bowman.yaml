# Bowman's tasks, from Scholl's collection, on 4 stations that no fixed assignment balances well.
# All but the tasks is illustrative.
name: bowman
time_unit: s
part_value: 20
tasks: BOWMAN8.IN2
stations: 4
reassignment: {cost: 0.2, away_factor: 1.1}
station_defaults:
  buffer: 3
  task_time: {dist: lognormal, cv: 0.15}
  wear: {model: weibull, shape: 2.5, scale: 660000}
  preventive: {time: 990, cost: 300}
  corrective: {time: 4400, cost: 1500}
