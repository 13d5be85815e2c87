"""The prediction log: rows that were sent with ids, with their answers and labels."""
