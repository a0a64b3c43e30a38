"""The words that a GPU region adds to its frame."""

from ..abi.frame import EXACT_KERNEL
from ..abi.frame import REQUEST as REQUEST
from ..abi.frame import VARIABLE_PART as VARIABLE_PART

# Set by the host: the addresses of some functions of the CUDA driver.
FUNCTIONS = (
    "cuLaunchKernel",
    "cuMemcpyDtoH_v2",
    "cuMemcpyHtoD_v2",
    "cuMemsetD8_v2",
    "cuCtxSynchronize",
)
LAUNCH, DOWNLOAD, UPLOAD, CLEAR, WAIT = range(VARIABLE_PART, VARIABLE_PART + len(FUNCTIONS))
THREADS = WAIT + 1  # in a block: a power of two
BLOCKS = THREADS + 1  # in a grid that reduces to scalars
SHARES = BLOCKS + 1  # the address of device memory for each block's share of those scalars

# Set by the region. Once `STATUS` is not zero it calls the GPU no more, and its results are void.
STATUS = SHARES + 1  # a `CUresult`, or HOST_FAILED
HOST_FAILED = -1
LAUNCHES = STATUS + 1
READS = LAUNCHES + 1  # of scalars, each of which waits for the GPU
ELEMENT = READS + 1  # one that was read

# The arguments of a launch or a step, or elements on their way to the GPU; then a pointer to each.
MAX_ARGUMENTS = 256
ARGUMENTS = ELEMENT + 2
ARGUMENT_POINTERS = ARGUMENTS + MAX_ARGUMENTS

# For each source: where its values are, its device address, and that minus its host address.
SOURCES = ARGUMENT_POINTERS + MAX_ARGUMENTS
PLACE, ADDRESS, SHIFT = range(SOURCE_WORDS := 3)
ON_HOST, ON_BOTH, ON_DEVICE, WRITTEN_ON_HOST = range(4)
# A request to the host: FETCHING, the source, and how it is about to be used.
FETCHING = EXACT_KERNEL - 1
READING, WRITING, OVERWRITING = ON_BOTH, ON_DEVICE, ON_DEVICE + 1

# Whether the threads along x share reductions, and if so whether they read memory in order.
NO_ROWS, ROWS, COLUMNS = range(3)

# Constants, not properties of the card, so that a sum adds in the same order on every card.
MAX_THREADS = 256
MAX_BLOCKS = 1024


def source_entry(source: int) -> int:
    return SOURCES + SOURCE_WORDS * source
