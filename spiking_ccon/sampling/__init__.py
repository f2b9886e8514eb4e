"""The circuits that sample, track and decode. `circuit.py` says what each of them can do."""
