"""The training loop, checkpoints and TensorBoard."""
