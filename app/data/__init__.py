"""From bytes to features: readers, tables, what their columns mean, and their encoding."""
