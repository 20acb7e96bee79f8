"""When things happen: the SimPy line and its compiled twin."""
