"""The words that describe an array which native code has put in a container.

A container holds minus the address of a *record*. The array stays in its buffer, so writes through
a variable still reach it. That buffer has a *box*, and minus the box's address stands for its size
in the frame, so that it fits no request. Once no variable needs the buffer, its contents are final:
a small one is copied to the heap and used again, and a large one is left to the host.
"""

# A record goes on with the array's extents and unpacked strides. An input has no box.
BOX, TYPE, HANDLE, TAG, POINTER, EXTENTS = range(6)
# A box. `WHOLE` is a record with no tag, and `COPY` is where the contents went; both may be zero.
START, SIZE, WHOLE, COPY = range(4)
BOX_WORDS = 4

MAX_COPIED_BYTES = 1 << 14
