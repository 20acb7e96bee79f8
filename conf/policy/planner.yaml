# Uses windows, breaks, visits and other stops, each from a threshold of its own. Always tuned.
defaults:
  - run_to_failure
  - _self_

name: planner
