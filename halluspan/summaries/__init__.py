"""Say what kind of wrong a summary is."""

from halluspan.summaries.classifier import SummaryClassifier

__all__ = ["SummaryClassifier"]
