"""Labels without people: LLM votes, a teacher model, synthetic pairs."""
