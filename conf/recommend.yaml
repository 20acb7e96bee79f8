# Says what a run's policy would do now.
defaults:
  - shared
  - _self_

run: null       # the folder of a run of train or evaluate
state: null     # today's state, as YAML, CSV or xlsx; the run holds example_state.yaml and .csv
policy: null    # learned or best_rule; by default the one that the run recommends
as_json: false  # print results.json in place of the words
plugin: null    # the module with your own network, if the run has one
