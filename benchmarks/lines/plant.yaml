# Scholl's 297 tasks on a plant-sized line. Wear, repairs and money are illustrative.
name: plant
time_unit: s
tasks: SCHOLL.IN2
stations: 50
part_value: 400
crews: 5
review_interval: 5600
reassignment: {cost: 2, away_factor: 1.1}
station_defaults:
  buffer: 3
  task_time: {dist: lognormal, cv: 0.1}
  wear: {levels: 8, life: 640000, slowdown: 0.4, scrap: 0.004, shock: 0.0000025}
  preventive: {time: {dist: lognormal, mean: 12000, cv: 0.2}, cost: 200}
  corrective: {time: {dist: lognormal, mean: 44000, cv: 0.4}, cost: 1000}
