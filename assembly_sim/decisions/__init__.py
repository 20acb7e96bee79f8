"""What the plant knows at a decision, what each role sees of it, and what it may choose."""
