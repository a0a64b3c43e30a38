"""The words that describe an array in a container.

A container holds minus the address of a *record*. An array that native code has made stays in its
buffer, so writes through a variable still reach it. That buffer has a *box*, and minus the box's
address stands for its size in the frame, so that it fits no request. Once no variable needs the
buffer, a small one is copied to the heap and used again, and a large one is left to the host.
"""

# A record goes on with the array's extents and unpacked strides. An input has no box. `ORIGIN` is
# where the box's contents were when `POINTER` was taken, and `KIND` is a code for the `TYPE`.
BOX, ORIGIN, TYPE, KIND, HANDLE, TAG, POINTER, EXTENTS = range(8)
# A box. `WHOLE` is a record with no tag, and `COPY` is where the contents went; both may be zero.
START, SIZE, WHOLE, COPY = range(4)
BOX_WORDS = 4

OUT_OF_FRAME = -(1 << 32)  # less the box, the handle of an array that has left its buffer
MAX_COPIED_BYTES = 1 << 14
