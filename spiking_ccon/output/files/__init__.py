"""What a run is saved as: its folder, record, pictures, report and NWB export."""
