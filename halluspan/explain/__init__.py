"""From a judge's probabilities to a result: spans, verdicts, sources and corrections."""
