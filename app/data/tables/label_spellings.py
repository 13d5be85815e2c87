"""Labels that are numbers held as text, as those of a LIBSVM file are if any has a fraction."""

import polars as pl


def exact_numbers(labels: pl.Series) -> pl.Series:
    """Null for a word, and for a number so large that a float cannot tell it from the next."""
    numbers = labels.cast(pl.Float64, strict=False)
    return numbers.set(~(numbers.abs() < 2**53).fill_null(False), None)


def merge_spellings(labels: pl.Series) -> pl.Series:
    """Labels that are the same number get its shortest spelling among them."""
    spellings = pl.DataFrame({"text": labels, "number": exact_numbers(labels)}).drop_nulls().unique("text")
    shortest = pl.col("text").sort_by(pl.col("text").str.len_bytes(), "text").first().over("number")
    return labels.replace(spellings["text"], spellings.select(shortest)["text"])
