"""The learners, each a subclass of `Learner` in `interface.py`, with their stored forms and findings."""
