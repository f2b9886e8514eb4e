"""What a laboratory records: spikes, behaviour and trials. `reader.read_spikes` reads the spikes of every job."""
