"""What generated CPU code calls. Only the compiler's processes import this. Internal."""
