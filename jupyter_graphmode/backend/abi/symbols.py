"""The names by which object code and the process that links it find each other's parts."""

ENTRY = "run"
CONSTANTS = "constants"

# The functions of Python's C API that object code calls.
PYTHON_API = (
    *("PyGILState_Ensure", "PyGILState_Release", "PyObject_CallNoArgs", "PyErr_Fetch", "Py_DecRef"),
    *("PyThread_get_thread_ident", "PyThread_acquire_lock", "PyThread_release_lock"),
)


def library_symbol(name: str) -> str:
    """For a function that is compiled once, or that the linking process supplies."""
    return f"graphmode_{name}"
