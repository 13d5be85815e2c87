"""What training stored about each machine and each row."""
