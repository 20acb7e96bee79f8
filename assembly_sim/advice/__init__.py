"""From a trained policy to a decision: what it does, how far it holds, and what to do now."""
