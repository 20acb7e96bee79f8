"""This package has run folders, the formats in them, and their migrations."""
