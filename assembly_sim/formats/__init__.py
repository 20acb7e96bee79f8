"""Users' files, read into specs."""
