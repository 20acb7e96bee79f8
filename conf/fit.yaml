# Fits Weibull lives and job times, or wear levels, and writes plots and a line file.
defaults:
  - shared
  - _self_

log: null        # a table of lifetimes, a maintenance log or a history.csv, or [A,B]
answers: null    # the answers.yaml of an earlier run, which holds the keys that say how to read it
planned: null    # the preventive jobs, where they are exported apart
kind: null       # `lifetimes`, `intervals` or `log`, where the table does not tell
time_unit: null  # of the results; by default the table's own, or hours
failure: null    # your code or [codes] for a failure
preventive: null # your code or [codes] for a service; with `failure`, any other code is ignored
overhaul: null   # your code or [codes] for an overhaul, which renews what a service may not
codes: null      # what groups of rows mean: [PM01:failure,PM02/002:service,PM02/003:routine]
done: null       # statuses of orders that were done, beside the usual ones: [Z1,Signed off]
not_done: null   # statuses of orders that were not, which are skipped
until: null      # the last day of the log; by default the date of its last job
assets: null     # the stations to fit, as in [PRESS-1,WELD*]
other_assets: null # `ignored`, if the machines that the line lacks are all other equipment
names: null      # the right names of machines or components: [Mixr 2:Mixer 2,guard:other]
rows: null       # what holds for rows that stand out: [40081119:no end,40081200:right]
same_visit: null # `service` or `failure`, where a repair and a service come at the same time
short_stop: null # failures of up to so many minutes are short stops; 0 for none
same_stop: null  # rows with up to so many minutes between them are one stop; by default 1
date_order: null # dmy, mdy or ymd, where the dates do not show it
time_zone: null  # the plant's, such as Europe/Berlin, to which dates with a zone are converted
row_order: null  # `time` if a meter's rows are in order and it may begin again, or else `any`
line_file: null  # your line with its guesses; line.yaml is that file with the fitted figures
readings: null   # in place of `log`, a table of condition readings
limit: null      # the reading at which a unit has failed
levels: null     # by default, as many as fit the readings best
units:           # what a 1 stands for, where the title does not tell: min, or "1000 h"
  time: null
  duration: null
columns:         # titles, where the header does not tell; `none` for no such column
  time: null     # each life's length or, in a log, each job's date or running hours
  end: null      # of a job
  time_of_day: null     # beside the date of its start
  end_time_of_day: null # beside the date of its end
  lower: null    # the failure came between this age and `time`
  failed: null   # the event or the order type
  activity: null # a column or [A,B] by which the rows are grouped further
  entry: null    # the age at which a life came under observation
  count: null    # the lives that a row stands for
  survivors: null # those still running, beside a count of failures
  station: null  # or the unit that was read; [A,B] name it together
  component: null
  duration: null # of a job
  status: null   # of a work order
  cost: null     # of a job; [A,B] are added up
  order: null    # its number
  due: null      # the date of an open order
  trade: null    # or work centre
  description: null # of the machine
  text: null     # of the job
  value: null    # of a reading
  ignore: null   # a title or [A,B], to leave out
