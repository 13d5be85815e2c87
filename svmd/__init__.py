"""Support vector machines that carry a proof of their optimality."""
