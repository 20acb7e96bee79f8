"""Rollouts, KPIs, intervals and the results file."""
