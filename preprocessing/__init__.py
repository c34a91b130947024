"""Getting the data, splitting it, and annotating it with Stanza."""
