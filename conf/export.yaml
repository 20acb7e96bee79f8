# Writes a run's networks as ONNX files, and names their features and actions.
defaults:
  - shared
  - _self_

run: null      # the folder of a training run, or its policy.pt
plugin: null   # the module with your own network, if the run has one
