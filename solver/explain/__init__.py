"""Feature attributions and counterfactuals for single rows."""
