defaults:
  - run_to_failure
  - _self_

name: interval
intervals: null   # calendar time since the last job: one number, a list, or null to tune
