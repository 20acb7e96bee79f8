# Says what a run's agents would do now.
defaults:
  - shared
  - _self_

run: null       # the folder of a training run
state: null     # today's state, as YAML, CSV or xlsx; the run holds example_state.yaml and .csv
as_json: false  # print results.json in place of the words
