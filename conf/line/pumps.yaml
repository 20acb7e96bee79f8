# An illustrative pump line with several models, every kind of wear and overhauls. Its figures are invented.
version: 1
name: pumps
time_unit: min
crews: 2
review_interval: 15
interrupted_part: scrap

models: {standard: 0.6, sealed: 0.4}
part_value: {standard: 30, sealed: 42}
campaigns:
  mean_length: 900
  mixes:
    - {standard: 0.85, sealed: 0.15}
    - {standard: 0.3, sealed: 0.7}

reassignment: {cost: 0.5, away_factor: 1.1, time: 0.2}

station_defaults:
  buffer: 3
  corrective: {cost: 400}

stations:
  - name: casing
    task_time: {dist: gamma, cv: 0.15}
    wear: {levels: 6, life: 1400, slowdown: 0.3, shock: 0.0005}
    preventive: {time: {dist: uniform, low: 15, high: 25}, cost: 40, restores: 0.8, aging: 1.15}
    overhaul: {time: {dist: triangular, low: 40, mode: 50, high: 75}, cost: 150}
    corrective: {time: {dist: lognormal, mean: 140, cv: 0.4}}
  - name: rotor
    task_time: {dist: triangular, low: 0.8, mode: 0.95, high: 1.25}
    wear: {model: weibull, shape: 3, scale: 1800, scrap: 0.05, shock: 0.0002}
    preventive: {time: {dist: weibull, mean: 30, cv: 0.3}, cost: 60, restores: 0.9, aging: 1.05}
    overhaul: {time: 55, cost: 160}
    corrective: {time: {dist: gamma, mean: 160, cv: 0.5}}
  - name: sealing
    buffer: 0
    task_time: {dist: lognormal, cv: 0.1}
    wear: {levels: 5, life: 2000, clock: calendar, tick: 10, scrap: 0.1}
    preventive: {time: {dist: integers, low: 20, high: 35}, cost: 70}
    corrective: {time: {dist: geometric, mean: 110}}
  - name: test
    task_time: {dist: uniform, low: 0.9, high: 1.1}
    wear: {levels: 6, life: 2400, slowdown: 0.5}
    preventive: {time: 25, cost: 50}
    corrective: {time: {dist: exponential, mean: 90}}

tasks:
  - {name: load casing, time: 0.8, station: casing}
  - {name: press bearings, time: 1.2, after: [load casing], eligible: [casing, rotor]}
  - {name: fit wear ring, time: 0.6, after: [load casing]}
  - {name: key impeller, time: {standard: 0.9, sealed: 1.1}}
  - {name: insert shaft, time: 1.1, after: [press bearings, key impeller]}
  - {name: set clearance, time: 1.0, after: [insert shaft, fit wear ring]}
  - {name: pack gland, time: {standard: 1.0}, after: [set clearance]}
  - name: fit mechanical seal
    time: {sealed: 1.7}
    after: [set clearance]
    station: {sealed: sealing}
  - {name: fit gasket, time: 0.5, after: [fit wear ring]}
  - {name: bolt cover, time: 1.3, after: [pack gland, fit mechanical seal, fit gasket]}
  - {name: fit coupling, time: 0.7, after: [insert shaft]}
  - name: pressure test
    time: {standard: 1.2, sealed: 1.5}
    after: [bolt cover]
    eligible: [sealing, test]
  - {name: fit nameplate, time: 0.4, after: [load casing]}
  - {name: crate, time: 0.8, after: [pressure test, fit coupling, fit nameplate]}
