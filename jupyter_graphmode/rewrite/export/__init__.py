"""From edited text to live code or a saved module. Imports `editing` and all below it."""
