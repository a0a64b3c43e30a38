"""Documents, their history, and single edits as splices. Imports `analysis` and all below it."""
