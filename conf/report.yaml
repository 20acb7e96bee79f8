# Rebuilds report.html in the folder of a run.
defaults:
  - shared
  - _self_

run: null   # the folder of a finished run of train or evaluate
