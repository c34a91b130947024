"""The halluspan command."""
