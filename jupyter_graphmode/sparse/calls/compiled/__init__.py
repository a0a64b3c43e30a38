"""What the calls mean in a compiled region. Imports `eager` and what that may import."""
