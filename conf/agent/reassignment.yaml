learns: reassignment
actions: null   # of reassignment: plans, moves or shares; by default from the line and the learner
