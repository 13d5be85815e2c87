"""Holds an imported model to all that the rest of the service assumes of a stored one."""
