"""From Python source to function graphs. Internal."""
