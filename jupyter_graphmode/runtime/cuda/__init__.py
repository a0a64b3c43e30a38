"""Running a region on the GPU. May import `native` and below."""
