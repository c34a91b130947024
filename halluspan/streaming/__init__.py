"""Checking an answer while it is still being written."""

from halluspan.streaming.growing import GrowingAnswer
from halluspan.streaming.streams import AsyncClaimStream, ClaimStream

__all__ = ["AsyncClaimStream", "ClaimStream", "GrowingAnswer"]
