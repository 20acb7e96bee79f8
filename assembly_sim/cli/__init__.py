"""What the commands share: reading the command line with Hydra, and writing to the terminal."""
