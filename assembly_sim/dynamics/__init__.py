"""What happens on a line, written once for both engines.

Every function here is plain Python that numba can also compile: it reads a `LineArrays`, changes
a `State`, and allocates nothing. An engine decides only when each is called.
"""
