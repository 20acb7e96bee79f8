"""Line files."""
