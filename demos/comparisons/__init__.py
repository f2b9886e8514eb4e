"""The neural sampling of Buesing et al., to compare with."""
