"""The database, and arrays stored in it."""
