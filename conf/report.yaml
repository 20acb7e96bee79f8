# Rebuilds report.html in the folder of a run.
defaults:
  - shared
  - _self_

run: null   # the folder of a finished run of train or evaluate
plugin: null    # the module with your own network, if the run has one
