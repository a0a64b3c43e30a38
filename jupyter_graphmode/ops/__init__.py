"""What each operation means: its types, its checks and its primitives. Internal."""
