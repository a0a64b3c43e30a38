"""The primitives of native functions, which only recursion needs."""

from ...ir.nodes import Effect, Op

# `Invoke(depth, *arguments)` holds the function's graph, which may use the nodes round it.
INVOKE = Op("Invoke", Effect.ANY)
RECURSE = Op("recurse", Effect.ANY)  # (depth, *arguments): calls the innermost `Invoke`'s graph
# So it may write to any array, which passes must take into account.
RETURN = Op("return", Effect.ANY)  # (*results); the attr has a node of each one's type at the call
RESULT = Op("result", Effect.ANY)  # (call): the attr says which. They all follow the call at once
# (*fields), as `RETURN`. It leaves them in the frame, since an interrupt gives no results.
SAVE_FIELDS = Op("save_fields", Effect.ANY)
SAVED_FIELD = Op("saved_field", Effect.ANY)  # (call): as `RESULT`
DEPTH_LEFT = Op("depth_left")  # how many more frames Python would allow on entry

PASSING = INVOKE, RECURSE, RETURN, SAVE_FIELDS
