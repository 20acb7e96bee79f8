"""Read, check, write and edit line files."""
