"""The svmd format: a zip archive of a model's summary and its bundles, as they are stored."""
