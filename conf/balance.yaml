# Gives tasks to stations, and writes a load chart and a line file to start from.
defaults:
  - shared
  - _self_

tasks: null      # a task file: CSV, TSV, xlsx, .IN2 or .alb
stations: null   # how many; may be left out if an .alb file states it
effort: 10       # how long to look for a better balance, or a proof; 1 is a few seconds a model
