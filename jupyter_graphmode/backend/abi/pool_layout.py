"""The words of the thread pool. See `cpu/pool_routines.py` for how they are used."""

MASK_BITS = 32  # enough for a share, which is at most half of the chunks

# Byte offsets. Words that different threads write lie on different cache lines.
LINE = 128
# In the pool:
RUN, THREADS, ROUNDS, BURSTS = 0, 8, 16, 24
BUSY = LINE
PENDING = 2 * LINE
FLAGS = PENDING + 8  # the floating-point flags that the workers have raised
SLOTS = 3 * LINE
# In a worker slot; `unclaimed` has the mask of the chunks from `first` on, and their epoch above:
EPOCH, UNCLAIMED, FIRST, THUNK, FRAME, SHARES = 0, 8, 16, 24, 32, 40
ASLEEP, LOCK = LINE, LINE + 8
SLOT_SIZE = 2 * LINE
