"""Results as text: names and numbers, tables, and scripts."""
