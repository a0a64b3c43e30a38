"""The names by which object code and the process that links it find each other's parts."""

ENTRY = "run"
CONSTANTS = "constants"


def library_symbol(name: str) -> str:
    """For a function that is compiled once, or that the linking process supplies."""
    return f"graphmode_{name}"
