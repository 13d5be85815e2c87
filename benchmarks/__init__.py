"""Speed and memory, measured beside the peers in one run. See docs/internals/benchmarks.md."""
