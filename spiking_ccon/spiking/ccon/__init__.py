"""CCON's network, and its engine."""
