"""Bytes and Python's containers as typed columns."""
