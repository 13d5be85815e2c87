"""A fitted svmd or scikit-learn estimator as a stored model. This runs in the client, never in a server."""
