"""Draws with matplotlib, and rewrites the SVG for a page whose security policy forbids inline styles."""

import io
import re
from collections.abc import Callable
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmd.solver.matrices import Matrix

# Mid-tones, which are legible in the light and the dark theme. report.css repeats them for the legends.
BLUE, ORANGE, RED, AMBER, GREEN = "#3a8ddb", "#e27f22", "#dc4a5e", "#d6a419", "#2f9e8a"
TEXT_COLOUR = "#010101"  # a placeholder, replaced by currentColor in the SVG

SIZE = (4.4, 2.9)  # inches; about a phone's width, so the text is not scaled down there
STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "text.color": TEXT_COLOUR,
    "xtick.color": TEXT_COLOUR,
    "ytick.color": TEXT_COLOUR,
    "axes.edgecolor": TEXT_COLOUR,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 7),
    "grid.color": TEXT_COLOUR,
    "grid.alpha": 0.12,
}
MAX_MAGNITUDE = 1e150  # beyond this the projection and matplotlib's axes overflow
XLINK_HREF = "{http://www.w3.org/1999/xlink}href"


def chart(
    key: str, description: str, draw: Callable[[Axes], None], size: tuple[float, float] = SIZE
) -> Markup:
    """`key` is unique in the page. matplotlib's settings are global, so call this from one thread only."""
    with style.context(["default", STYLE | {"svg.hashsalt": key}]):
        figure = Figure(size, layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(document := io.StringIO(), format="svg", transparent=True)
    return _inline(document.getvalue().replace(TEXT_COLOUR, "currentColor"), description)


def can_be_drawn(*values: Matrix) -> bool:
    return all(abs(each).max() <= MAX_MAGNITUDE for each in values)


def mark_boundary(axes: Axes, cut: float = 0) -> None:
    axes.axvline(cut, color=TEXT_COLOUR, linewidth=1.2)


def mark_margins(axes: Axes, cut: float = 0) -> None:
    """The boundary at `cut` on the horizontal axis, and the margins at ±1."""
    mark_boundary(axes, cut)
    for edge in (-1, 1):
        axes.axvline(edge, color=TEXT_COLOUR, linewidth=0.9, linestyle="--")


def _inline(document: str, description: str) -> Markup:
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
        for child in parent:
            # A series may have a thousand markers, so their shared style goes on the parent.
            _style_to_attributes(child, styled=parent if child.tag == "use" else child)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    text = ElementTree.tostring(root, encoding="unicode")
    return Markup(re.sub(r">\s+<", "><", text))


def _style_to_attributes(element: ElementTree.Element, styled: ElementTree.Element) -> None:
    attributes = element.attrib
    for declaration in filter(None, attributes.pop("style", "").split(";")):
        name, _, value = map(str.strip, declaration.partition(":"))
        if name != "font-family":
            styled.set(name, value)
    if element.tag == "g":
        attributes.pop("id", None)  # ids would clash between charts
    if XLINK_HREF in attributes:
        attributes["href"] = attributes.pop(XLINK_HREF)
    for name in attributes.keys() & {"d", "x", "y"}:
        attributes[name] = " ".join(re.sub(r"(\.\d\d)\d+", r"\1", attributes[name]).split())
