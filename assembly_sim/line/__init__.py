"""What a line is: its validated spec, its arrays and its plans."""
