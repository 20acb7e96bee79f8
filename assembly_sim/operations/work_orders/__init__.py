"""The list of work orders is a resource-constrained schedule of all the crews' work.

Its modules follow one path from the problem to the result:

    today, other_work, pins   read the initial state, the routines, the open orders and the pins
    problem                   holds the records of the problem and of its solution
    policy, costs, forecast   turn each next job into a request, with a cost for each start
    resources, solver         give a set of requests the starts that cost least together
    scheduler                 does that round by round, to the end of the list
    simulation                measures the risks of following the list
    orders, review, files     put the solution into the plant's words, and write it
"""
