"""Read task files: tables, and the formats of the line-balancing benchmarks."""
