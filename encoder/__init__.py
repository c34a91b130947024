"""Training the token classifier."""
