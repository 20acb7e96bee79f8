# The exact best policy of a small line, as `solve` finds it, beside every tuned rule.
name: optimal
