"""Has IPython show an error from inside the magic as it would from a plain cell."""

import types
from typing import Any

from IPython.core.error import UsageError

from ..runtime.deopt.tracebacks import without_our_frames


class PlainTracebacks:
    """Borrows the shell's handler for custom exceptions, for the error that is on its way there."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._borrowed: tuple[Any, Any] | None = None

    def expect(self, error: BaseException) -> None:
        shell, users_frames = self._shell, without_our_frames(error.__traceback__)
        if self._borrowed or isinstance(error, (UsageError, *shell.custom_exceptions)):
            return

        def show(
            _: Any,
            kind: type[BaseException],
            raised: BaseException,
            traceback: types.TracebackType,
            tb_offset: int | None = None,
        ) -> None:
            self.give_back()
            if raised is error and users_frames:
                shell.showtraceback((kind, raised, users_frames), tb_offset=0)
            else:
                shell.showtraceback((kind, raised, traceback), tb_offset=tb_offset)

        self._borrowed = shell.custom_exceptions, shell.CustomTB
        shell.set_custom_exc((type(error),), show)

    def give_back(self) -> None:
        if self._borrowed:
            self._shell.custom_exceptions, self._shell.CustomTB = self._borrowed
            self._borrowed = None
