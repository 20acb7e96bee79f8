# Two stations that share one task: the model of Gel, Hopp and Van Oyen (2002), with illustrative figures.
name: share2-v1
part_value: 1
station_defaults: {buffer: 3, task_time: {dist: exponential}}
stations: [S1, S2]
tasks:
  - {name: A, time: 0.8, station: S1, eligible: [S1, S1]}
  - {name: B, time: 0.4, station: S1, after: [A]}
  - {name: C, time: 0.8, station: S2, after: [B], eligible: [S2, S2]}
