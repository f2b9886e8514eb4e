"""The network of the two-neuron circuits, and its engine."""
