"""The judge for real use: whether the evidence supports each claim, and if not, which words are wrong."""

from halluspan.judges.support.judge import SupportJudge

__all__ = ["SupportJudge"]
