"""From array operations to fused loop nests and the buffers that they use. Internal."""
