"""Decoders: what they fit, and how each one runs."""
