"""How a picture and a text relate: the information they share, and whether they mean the same."""

__version__ = "0.1.0"
