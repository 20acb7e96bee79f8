learns: both
actions: null   # of reassignment: plans or moves; by default plans, and moves for learner=classic
