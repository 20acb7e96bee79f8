"""Arrays in, actions out: networks, replay, targets and learners. Knows nothing of lines."""
