"""Read and write state files, which describe a line as it stands now."""
