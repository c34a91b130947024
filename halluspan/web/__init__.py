"""The HTTP API, the page, and the same view as a file."""
