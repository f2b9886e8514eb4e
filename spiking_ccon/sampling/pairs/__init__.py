"""The two-neuron circuits, in which an interval reaches the evaluator as a number."""
