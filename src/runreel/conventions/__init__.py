"""From spans to a run: one reader per attribute family, then the logic that needs the whole tree."""

from runreel.conventions.build import build_run
from runreel.conventions.content import Content, join_content, log_outline, split_content, without_content
from runreel.conventions.pricing import Pricing
from runreel.model.cost import ModelPrice

__all__ = [
    "Content",
    "ModelPrice",
    "Pricing",
    "build_run",
    "join_content",
    "log_outline",
    "split_content",
    "without_content",
]
