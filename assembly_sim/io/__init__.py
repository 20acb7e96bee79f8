"""This package reads users' files into specs, and writes files for users."""
