"""The names by which object code and the process that links it find each other's parts."""

ENTRY = "run"
CONSTANTS = "constants"

# The functions of Python's C API that object code calls.
PYTHON_API = (
    *("PyGILState_Ensure", "PyGILState_Release", "PyObject_CallNoArgs", "PyErr_Fetch", "Py_DecRef"),
    *("PyThread_get_thread_ident", "PyThread_acquire_lock", "PyThread_release_lock"),
    # Fast entries
    *("Py_IncRef", "PyErr_Occurred", "PyErr_Clear", "PyEval_SaveThread", "PyEval_RestoreThread"),
    *("PyEval_GetGlobals", "PyContextVar_Get", "PyCell_Get", "PyDict_GetItem", "PyType_GetSlot"),
    *("PyObject_IsTrue", "PyObject_Size", "PyObject_RichCompareBool", "PyObject_Vectorcall"),
    *("PyFunction_GetClosure", "PyFunction_GetCode", "PyFunction_GetDefaults", "_PyType_Lookup"),
    *("PyFunction_GetGlobals", "PyLong_AsLongLongAndOverflow", "PyLong_FromLongLong"),
    *("PyBool_FromLong", "PyFloat_FromDouble", "PyComplex_FromDoubles", "PyErr_Restore"),
    *(f"Py{k}_{what}" for k in ("List", "Tuple") for what in ("New", "Size", "GetItem", "SetItem")),
)


def library_symbol(name: str) -> str:
    """For a function that is compiled once, or that the linking process supplies."""
    return f"graphmode_{name}"
