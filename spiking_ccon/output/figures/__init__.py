"""Figures as data, and their two renderers: Matplotlib for print and Plotly for the report."""
