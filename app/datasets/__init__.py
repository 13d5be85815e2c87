"""Tables that are uploaded once and trained on many times."""
