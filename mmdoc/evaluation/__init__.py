"""The thesis's experiments, and the tables and figures made from them."""
