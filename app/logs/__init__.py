"""The log: JSON lines that carry request and job ids, and none of the users' data."""
