"""The test of policies: its protocol, KPIs and verdict."""
