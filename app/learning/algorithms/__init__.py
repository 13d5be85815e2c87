"""The learners, each a subclass of `Algorithm` in `interface.py`."""
