"""What the inspector shows, as data that JSON can hold. Internal.

`labextension/src/widget/data.ts` gives the shape of each piece. It may import any layer but
`notebook`, and never IPython.
"""

from typing import Any

Data = dict[str, Any]

# Saved notebooks hold this number. Raise it when a reader of the old data would be misled.
FORMAT = 1
