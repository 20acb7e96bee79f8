defaults:
  - threshold
  - _self_

name: staggered
queue_levels: null    # ask from this level on, when more have reached theirs than crews are free
