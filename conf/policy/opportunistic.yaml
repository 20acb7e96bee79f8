defaults:
  - threshold
  - _self_

name: opportunistic
early_levels: null   # ask from this level on when starved, or when the buffers offer a chance:
full_after: 1        # the buffer after is at least this full (1: the station is blocked), or
empty_before: 0      # the buffer before is at most this full
