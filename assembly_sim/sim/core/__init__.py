"""The dynamics and the rules. The fast engine compiles them, and SimPy runs them as they are."""
