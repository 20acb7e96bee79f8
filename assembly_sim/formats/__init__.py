"""Holds the command `python -m assembly_sim.files.lines.schema`."""
