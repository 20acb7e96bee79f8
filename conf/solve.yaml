defaults:
  - shared
  - change
  - line: markov3
  - _self_

line_file: null   # your own line, in place of `line`
