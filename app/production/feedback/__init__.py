"""Labels that arrive after the prediction, and erasing logged rows."""
