"""Tables as rows for CCON and the columns."""
