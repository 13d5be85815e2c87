"""An SVM in the plane, fitted while the caller waits."""
