"""The operations of a typed graph, with their meaning. May import `ir` only."""
