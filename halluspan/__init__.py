"""Find the hallucinated character spans in an LLM's answer."""
