"""The block of 64-bit words through which Python and a compiled region talk."""

# Set by the region.
EXIT = 0  # which way it left, from 1
FUEL_LEFT = 1
LAPS = 2  # the iterations so far of its outermost loop
ERROR = 3  # three words: the exception that a call to the host raised, as `PyErr_Fetch` gives it
FLOAT_ERRORS = 6  # three words: the first site to divide by zero, to overflow, and to be invalid
# Set by the host.
HOST = 9  # the Python function that the region calls
ANSWER = 10  # what that function replied; zero tells the region to leave
POOL = 11
HEAP = 12  # the `id` of its array
DEPTH_LEFT = 13  # how many more frames Python would allow
ADDRESS, THREAD = 14, 15  # of the frame and of the caller, if a long kernel may be interrupted
# For a recursive function: the buffers that its callers use, and the latest tag of a view.
CALLERS_BUFFERS, VIEWS = 16, 17
POLLS = 18  # how many there have been
FREE = 19  # in a frame with no host, two addresses between which it has memory for buffers
ALIGNMENT = 64  # of those buffers
# A request to the host: the site that needs memory, or one of the negative numbers; then the
# buffers in use, as a bit mask, or the number of the poll's exit or of the kernel; then the extents
# of the array.
REQUEST = 21
POLLING, SIGNALS, BATCH_KERNEL, EXACT_KERNEL = -1, -2, -3, -4
MAX_RANK = 64
# The region's buffers: for each, its address, its size in bytes and the site that it was made for.
BUFFERS = REQUEST + 2 + MAX_RANK
MAX_BUFFERS = 63
BUFFER_WORDS = 3
# From here on: one share for each chunk of each reduction, the addresses of the exact kernels and
# the batch kernels, the results of a batch, the other kernels' addresses, the inputs, each
# recursive function's address and what it shares, and the values of an exit or a call.
VARIABLE_PART = BUFFERS + BUFFER_WORDS * MAX_BUFFERS

# The first words of the heap: its first free word, its size, the key that is being looked for, the
# address, size and count of the table of strings, where the heap is in memory, and the address of
# Python's function that hashes bytes.
HEAP_TOP, HEAP_END, HEAP_KEY, HEAP_TEXTS = 0, 1, 2, 68
HEAP_ADDRESS, HEAP_HASHER, HEAP_START = 71, 72, 73

MAX_CHUNKS = 64
STRIP = 1 << 11  # iterations of a counted loop between two looks at the fuel
FUEL = 1 << 25  # between two polls, in additions: some milliseconds
LONG_KERNEL = 8 * FUEL  # it looks for interrupts before each chunk

# An array's *handle* says whose memory it is: buffer `h` if positive, source `-1 - h` if negative,
# and nobody's if zero. Its *tag* is zero for that array itself. Each view that is
# made has a new one, so that two variables get one object exactly if they would in Python.
