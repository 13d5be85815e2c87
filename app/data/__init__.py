"""From bytes to features: `readers` make `tables`, `columns` parses them and `features` encodes them."""
