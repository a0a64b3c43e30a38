"""A way into native code for a function that is called often and does little each time.

A region's hook takes tens of microseconds, as it interprets its signature and its exits. A fast
entry compiles the function's whole body, and with it the code that checks, calls and boxes.
May import `regions` and below.
"""
