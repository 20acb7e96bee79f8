defaults:
  - run_to_failure
  - _self_

name: age
ages: null   # time on the wear clock since the last job: one number, a list, or null to tune
