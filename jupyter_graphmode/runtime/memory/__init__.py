"""A call's buffers and heap, and the way back to the user's objects. Imports only the compiler."""
