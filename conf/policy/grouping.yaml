defaults:
  - threshold
  - _self_

name: grouping
group_levels: null    # ask from this level on, to join a job that is under way:
group_reach: null     # at most so many stations away. Tuned with the levels; else any
group_overlap: null   # for at least this share of the shorter job. Tuned with the levels; else 0.75
