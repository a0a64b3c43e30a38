"""The magics and the widget. Internal. Imports any other layer, and alone imports IPython."""
