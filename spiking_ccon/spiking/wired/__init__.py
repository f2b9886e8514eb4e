"""A circuit of stock neurons and static synapses, across which only spikes pass."""
