"""Names, scopes, liveness and limits, from syntax alone. Imports nothing else of ours."""
