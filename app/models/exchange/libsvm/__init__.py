"""LIBSVM's model file, and the range file of svm-scale."""
