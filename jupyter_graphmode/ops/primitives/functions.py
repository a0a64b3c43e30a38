"""The primitives of native functions, which only recursion needs."""

from ...ir.nodes import Effect, Op

# `Invoke(depth, *arguments)` holds the function's graph, which may use the nodes round it.
INVOKE = Op("Invoke", Effect.ANY)
RECURSE = Op("recurse", Effect.ANY)  # (depth, *arguments): calls the innermost `Invoke`'s graph
RETURN = Op("return", Effect.ANY)  # (*results)
RESULT = Op("result", Effect.ANY)  # (call): the attr says which. They all follow the call at once
# (*fields): leaves them in the frame, since an interrupt returns from every call with no results.
SAVE_FIELDS = Op("save_fields", Effect.ANY)
SAVED_FIELD = Op("saved_field", Effect.ANY)  # (call): as `RESULT`
DEPTH_LEFT = Op("depth_left")  # how many more frames Python would allow on entry
