"""The learners, each behind the interface in `interface.py`."""
