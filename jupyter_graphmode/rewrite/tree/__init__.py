"""The public classes, and edits as records. Imports all the rest of `rewrite`."""
