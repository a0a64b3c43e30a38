"""The hooks before loops, runs and recursions, which choose between Python and native code.

May import all of the runtime but `fast_entry` and `instrument`.
"""
