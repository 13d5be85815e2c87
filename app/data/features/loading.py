"""Reads a job's examples from either of the forms that `Examples.to_bundle` gives."""

from svmd.app.data.features.examples import Examples
from svmd.app.db.bundles import Bundle


def load_examples(bundle: Bundle) -> Examples:
    if "choices" not in bundle.facts:
        return Examples.from_bundle(bundle)
    from svmd.app.data.features.origin import examples_from_origin  # loads Polars, which small jobs do not

    return examples_from_origin(bundle)
