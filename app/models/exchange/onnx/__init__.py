"""SVMs and logistic regression as ONNX graphs of standard operators, computed in double."""
