"""Running the encoder."""
