"""Hydra configs and the built-in lines."""
