"""Speed and memory, measured beside the peers in one run. See docs/performance.md."""
