"""How large a table may be."""

MAX_INPUTS = 10_000
MAX_MAGNITUDE = 1e150  # Its square still fits a float.
