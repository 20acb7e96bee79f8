# Fits Weibull lives and job times, and writes plots and YAML for the line file.
defaults:
  - shared
  - _self_

log: null        # a table of lifetimes or a maintenance log: CSV, TSV or xlsx
kind: null       # `lifetimes` or `log`, where the table does not tell
time_unit: null  # of the results; by default the table's own, or hours
failure: null    # your code or [codes] for a failure; any other code is then not a failure
columns:         # titles, where the header does not tell
  time: null     # each life's length or, in a log, each job's date or running hours
  failed: null
  entry: null    # the age at which a life came under observation
  station: null
  duration: null # of a job
