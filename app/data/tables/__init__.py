"""From a user's data to what a learner takes: a matrix, class numbers and weights."""
