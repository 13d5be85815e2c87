"""What is fitted on the training rows and then applied to every row that a model sees."""
