"""Training, prediction and evaluation in this process, with no server and no database."""
