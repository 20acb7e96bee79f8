defaults:
  - run_to_failure
  - _self_

name: threshold
levels: null   # a station asks for a crew from this level on: one number, a list, or null to tune
