"""From generated source to object code. Only the compiler's processes import this. Internal."""
