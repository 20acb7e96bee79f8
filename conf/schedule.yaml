# Lists the jobs of the coming days, as a CSV, a workbook, an iCalendar file and a page to print.
defaults:
  - shared
  - _self_

run: null        # the folder of a run of train or evaluate
state: null      # today's state, as for recommend
log: null        # in its place, the plant's maintenance export, or [A,B]
from: null       # the list's first date; by default the state's, or today
days: 14
until: null      # the last day that the export covers; by default the date of its last job
line_file: null  # the line as it is today, such as with this week's calendar; by default the run's
pins: null       # a table of machine, component, and start or not_before
previous: null   # the folder of the last list, to review it and to keep its ids
policy: null     # learned, best_rule or practice; by default the one that the run recommends
futures: null    # to simulate; by default 30 to 400, as the line allows
seed: 0
plugin: null     # the module with your own network, if the run has one

# How the log is read, as in fit:
answers: null    # the answers.yaml that fit or schedule wrote
planned: null
failure: null
preventive: null
overhaul: null
codes: null
done: null
not_done: null
assets: null
other_assets: null
names: null
rows: null
short_stop: null
same_stop: null
same_visit: null
date_order: null
time_zone: null
units:
  duration: null
columns:
  time: null
  end: null
  time_of_day: null
  end_time_of_day: null
  failed: null
  activity: null
  station: null
  component: null
  duration: null
  status: null
  order: null
  due: null
  trade: null
  description: null
  text: null
  ignore: null
