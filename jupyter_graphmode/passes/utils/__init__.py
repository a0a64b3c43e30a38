"""What several passes share. Imports `ir` and `ops`, and no pass."""
