"""Circuits that are a table of stock neurons and fixed synapses."""
