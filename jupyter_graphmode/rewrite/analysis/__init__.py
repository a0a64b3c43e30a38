"""What the names and expressions of a text mean. Imports `text` and layers below `rewrite`."""
