# Mitchell's tasks, from Scholl's collection, on 7 stations that no fixed assignment balances well.
# All but the tasks is illustrative.
name: mitchell
time_unit: s
part_value: 20
tasks: MITCHELL.IN2
stations: 7
reassignment: {cost: 0.2, away_factor: 1.1}
station_defaults:
  buffer: 3
  task_time: {dist: lognormal, cv: 0.15}
  wear: {model: weibull, shape: 2.5, scale: 480000}
  preventive: {time: 720, cost: 300}
  corrective: {time: 3200, cost: 1500}
