"""Training the network that writes formulas."""
