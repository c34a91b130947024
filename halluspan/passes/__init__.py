"""Pass makers: a Doc to the token sequences that an encoder reads."""
