"""Finding evidence for an answer: in an index of the user's documents, or on Wikipedia."""
