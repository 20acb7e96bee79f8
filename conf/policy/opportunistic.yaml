defaults:
  - threshold
  - _self_

name: opportunistic
early_levels: null   # ask from this level on when starved, or when the buffers offer a chance:
full_after: null     # the buffer after is at least this full (1: the station is blocked), or
empty_before: null   # the buffer before is at most this full. Tuned with the levels; else 1 and 0
