"""What the calls do when Python runs them. Imports `transform`, `rules` and `values`."""
