"""The IPython extension. Nothing else in the package imports IPython. Internal."""
