"""What a chapter calls to read its parameters and show its results, and what makes it a notebook."""

from vinfo.chapters.display import brief, literal, rounded, say, show
from vinfo.chapters.layers import choose_layer, choose_layers
from vinfo.chapters.parameters import read_parameters

__all__ = [
    "brief",
    "choose_layer",
    "choose_layers",
    "literal",
    "read_parameters",
    "rounded",
    "say",
    "show",
]
