"""A progress bar, for a person who is watching."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"


class Update(Protocol):
    def __call__(self, fraction: float, status: str = "") -> None: ...


@contextmanager
def progress_bar(label: str, show: bool | None = None) -> Iterator[Update]:
    """Unless `show` decides, the bar is drawn only at a terminal or in a notebook. It is erased after."""
    in_notebook = _in_notebook()
    if show is None:
        show = in_notebook or bool(sys.stderr and sys.stderr.isatty())
    if not show:
        yield lambda fraction, status="": None
        return
    from tqdm import tqdm  # the text bar, because tqdm.auto warns in a notebook that lacks ipywidgets

    file = sys.stdout if in_notebook else sys.stderr  # a notebook shows stderr as an error
    with tqdm(total=1, desc=label, bar_format=BAR, file=file, leave=False, miniters=0) as bar:

        def update(fraction: float, status: str = "") -> None:
            bar.set_postfix_str(status, refresh=False)
            bar.update(min(max(fraction, 0), 1) - bar.n)

        yield update


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
