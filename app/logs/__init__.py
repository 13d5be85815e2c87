"""The log: JSON lines, or plain text at a terminal. It holds request and job ids, and never user data."""
