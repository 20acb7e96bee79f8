"""What the commands share: Hydra's door and the terminal's output."""
