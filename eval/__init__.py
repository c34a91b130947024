"""The scorer, the benchmarks and the report."""
