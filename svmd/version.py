"""A module of its own, so that the solver and the service can import it without the public names."""

__version__ = "0.2.0"
