# Every family of rules, each tuned for the line.
name: best
