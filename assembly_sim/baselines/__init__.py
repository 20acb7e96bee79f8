"""Rule policies, their tuning, and the exact solver."""
