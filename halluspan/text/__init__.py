"""Words, sentences and character ranges."""
