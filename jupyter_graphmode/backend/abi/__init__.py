"""The layouts and symbols on which Python and native code agree. Imports nothing else."""
