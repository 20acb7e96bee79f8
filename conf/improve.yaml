# Finds the bottleneck, the losses and the remedies that earn most, in money a year.
defaults:
  - shared
  - change
  - line: two_shifts
  - _self_

line_file: null   # your own line, in place of `line`
run: null         # or the folder of a run of train, evaluate or fit, whose line is taken
remedies: null    # a file with remedies of your own

once:             # what one more costs, paid once
  crew: null
  window: null
  buffer: null    # a place
  machine: null
  equip: null
  stops: null
  setup: null
  life: null
  repair: null
  stock: null     # a spare, beyond its `holding`
  sensor: null
  faults: null
  random: null
  renewal: null
a_year:           # and what it costs each year, such as a crew's wages
  crew: null
  window: null
  buffer: null
  machine: null
  equip: null
  stops: null
  setup: null
  life: null
  repair: null
  stock: null
  sensor: null
  faults: null
  random: null
  renewal: null
years: 5          # over which a cost that is paid once is spread

effort: 1         # multiplies the simulation; four times as much halves the intervals
seed: 0
threads: 2        # cores; no result depends on it
