# Jackson's tasks, from Scholl's collection, on 5 stations that no fixed assignment balances well.
# All but the tasks is illustrative.
name: jackson
time_unit: s
part_value: 20
tasks: JACKSON.IN2
stations: 5
reassignment: {cost: 0.2, away_factor: 1.1}
station_defaults:
  buffer: 3
  task_time: {dist: lognormal, cv: 0.15}
  wear: {model: weibull, shape: 2.5, scale: 300000}
  preventive: {time: 450, cost: 300}
  corrective: {time: 2000, cost: 1500}
