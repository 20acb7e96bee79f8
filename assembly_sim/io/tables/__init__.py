"""Read and write CSV, TSV and xlsx tables, as people save them."""
