"""A column of labels: how it is held, and whether it can be taken for classes, entity tags or numbers."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from vinfo.corpora import limits
from vinfo.corpora.textfile import as_text, quoted
from vinfo.outliers import outlying_labels
from vinfo.tags import parse_tags

Level = Literal["word", "sentence", "target"]
_NOT_A_NUMBER = re.compile(r"#?N/?A|n/a|<NA>|(?i:nan|null)")
_MISSING = re.compile(rf"{_NOT_A_NUMBER.pattern}|[-?_]|-100|-999|(?i:[<\[]pad[>\]])|None")
# The numbers that survey and statistics programs write for a missing value.
_MISSING_NUMBER = re.compile(r"-?(9{2,}[0-9]?(\.9+)?|8{2,}|7{2,})|-(1|9|10+|32768)")
_NUMBER = re.compile(r"[-+\u2212]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+\u2212]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# Up to this many numbers with fractions, such as half stars from 0 to 5, may be classes. Among many more,
# a probe that does not know their order finds little or nothing.
_FEW = 11


def word_label(cell: str) -> str | None:
    """The label in a word's cell. It has none if the cell is empty, `_`, or Hugging Face's -100."""
    return None if cell.strip() in ("", "_", "-100", "-100.0") else cell.strip()


def cell_label(value: Any) -> str | None:
    """The label in a table's cell, or in a JSON value. It has none if that is empty, null or NaN."""
    if value is None or value != value:
        return None
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip() or None


def spelling(label: str) -> str:
    """What the ways to spell a label have in common: `True` and `true`, or `1` and `1.0`."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").removesuffix(".")


@dataclass(frozen=True, eq=False)
class Column:
    """One task's labels: an index into `classes` for each word, sentence or target; -1 for none."""

    level: Level
    codes: np.ndarray
    classes: tuple[str, ...]
    title: str = ""
    """Its name as the user's table spells it."""
    values: np.ndarray | None = None
    """The cells as they were given, if their table has types, as JSON and DataFrames do."""

    @classmethod
    def of(cls, level: Level, labels: Iterable[str | None]) -> "Column":
        """The column that holds `labels`, where None means no label."""
        index: dict[str | None, int] = {None: -1}
        codes = np.array([index.setdefault(label, len(index) - 1) for label in labels], dtype=np.int32)
        return cls(level, codes, tuple(label for label in index if label is not None))

    @property
    def labels(self) -> np.ndarray:
        """Each row's label, or None."""
        return np.array([*self.classes, None], dtype=object)[self.codes]

    def as_given(self) -> np.ndarray:
        """Each row's cell. Text becomes integers if nothing is lost by that, so `007` stays as it is."""
        if self.values is not None:
            return self.values
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.classes)
        return np.array([*map(int if whole else str, self.classes), None], dtype=object)[self.codes]

    def subset(self, rows: np.ndarray) -> "Column":
        """The column's cells at these rows."""
        return replace(
            self, codes=self.codes[rows], values=None if self.values is None else self.values[rows]
        )

    def map(self, relabel: Callable[[str], str | None]) -> "Column":
        """The column with each class renamed, merged or (if given None) left unlabelled."""
        new = Column.of(self.level, [*map(relabel, self.classes), None])
        return replace(self, codes=new.codes[self.codes], classes=new.classes)

    def whole_numbers(self) -> "Column":
        """A column of numbers, mended: R writes NA for a gap, and beside one pandas turns 1 into 1.0."""
        kept = [label for label in self.classes if not _NOT_A_NUMBER.fullmatch(label)]
        if not kept or not all(map(_NUMBER.fullmatch, kept)):
            return self
        suffix = ".0" * all(label.endswith(".0") for label in kept)
        return self.map(lambda label: None if _NOT_A_NUMBER.fullmatch(label) else label.removesuffix(suffix))

    def as_classes(self) -> "Column":
        """A sentence's classes, each under its first spelling, and without the marks for no label.

        Word tags and short labels keep their case.
        """
        first: dict[str, str] = {}

        def usual(label: str) -> str | None:
            if label in self._no_labels:
                return None
            return first.setdefault(spelling(label), label) if len(label) > 2 or label.isdecimal() else label

        return self if self.level == "word" else self.map(usual)

    @cached_property
    def _no_labels(self) -> list[str]:
        """Usual marks for no label that are unlike all the other labels: -1 beside 0, 1, 2, or a lone `?`."""
        signs = [label for label in self.classes if label.startswith("-") or not any(map(str.isalnum, label))]
        all_marks = all(label == "-1" or _MISSING.fullmatch(label) for label in signs)
        if self.level == "word" or len(self.classes) < 3 or not all_marks:
            return []
        return [label for label in signs if label != "-1" or {"0", "1", "2"} <= set(self.classes)]

    def numbers(self) -> np.ndarray:
        """The labels as numbers, written with a decimal point or comma. NaN stands for any other."""
        return np.append(self._numbers, np.nan)[self.codes]

    @cached_property
    def _numbers(self) -> np.ndarray:
        plain = [label.replace(",", ".").replace("\u2212", "-") for label in self.classes]
        values = np.array([float(label) if _NUMBER.fullmatch(label) else np.nan for label in plain])
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def _numeric(self) -> bool:
        return 2 * np.isfinite(self._numbers).sum() > len(self.classes)

    @cached_property
    def looks_real(self) -> bool:
        """Whether most distinct cells are numbers, and some have a fraction. Whole numbers may be classes."""
        return bool(self._numeric and (self._numbers % 1 > 0).any())

    def not_numbers(self) -> str | None:
        """Why `numbers` cannot be taken for what the cells mean, if it cannot."""
        used = {self.classes[code]: self._numbers[code] for code in np.unique(self.codes[self.codes >= 0])}
        for label, value in used.items():
            if np.isnan(value) and not _MISSING.fullmatch(label) and label != ".":
                return f"{quoted(label)} is not a number. Write one such as 1234.5, or leave the cell empty."
        return self._unclear_thousands() or self._outlier()

    def _unclear_thousands(self) -> str | None:
        numbers = list(filter(_NUMBER.fullmatch, self.classes))
        commas, points = ([label for label in numbers if mark in label] for mark in ",.")
        # 1.192 is an ordinary decimal, unless the rest of its column is written like 980.
        whole = [
            abs(value)
            for label, value in zip(self.classes, self._numbers, strict=True)
            if label.lstrip("-").isdecimal()
        ]
        marked = commas or (points if self.values is None and 0 < max(whole, default=0) < 1000 else [])
        if marked and ((commas and points) or all(map(_THOUSANDS.fullmatch, marked))):
            return (
                f"the mark in {quoted(marked[0])} could stand for decimals or thousands. Put nothing between "
                "the thousands and, if the numbers have decimals, give each a decimal point (980.0)."
            )
        return None

    def _outlier(self) -> str | None:
        """A number far beyond all the others, or a usual mark for a missing value outside their range."""
        numbers = self.numbers()
        numbers = numbers[~np.isnan(numbers)]
        marked = np.isin(numbers, [x for x in self._numbers if _MISSING_NUMBER.fullmatch(f"{x:.15g}")])
        far = numbers[outlying_labels(numbers)]
        if len(others := numbers[~marked]) >= 10 and (spread := np.ptp(others)):
            low, high = others.min(), others.max()
            beyond = (numbers < max(low - spread, -98 if low >= 0 else -np.inf)) | (numbers > high + spread)
            far = np.append(numbers[marked & beyond], far)
        if not len(far):
            return None
        return (
            f"{far[0]:.15g}, first at {self.level} {np.argmax(self.numbers() == far[0]) + 1:,}, lies so far "
            "from the other labels that it would decide the result. If it marks a missing value, leave its "
            "cells empty. If it was measured, probe the labels' ranks instead."
        )

    @cached_property
    def marks_entities(self) -> bool:
        """Whether these are entity tags of any scheme, or bare types among a majority of `O`."""
        if self.level != "word" or not self.classes:
            return False
        tags = parse_tags(self.classes)
        # Lone letters mark spans only as B, I and O. Without O they are as likely to be any other classes.
        typed = any(kind for _, kind in tags.values()) or {"O"} <= tags.keys() <= {"B", "I", "O"}
        outside = (
            "O" in self.classes
            and 2 * (self.codes == self.classes.index("O")).sum() >= (self.codes >= 0).sum()
        )
        return bool(outside or (typed and len(tags) == len(self.classes)))

    def nearly_unique(self, at_least: int = 20) -> bool:
        """Whether nearly every one of `at_least` or more examples has a label of its own."""
        known = self.codes[self.codes >= 0]
        return len(known) >= at_least and len(np.unique(known)) > 0.9 * len(known)

    def not_classes(self, at_least: int = 100) -> str | None:
        """Why no probe should be fitted to these labels as classes, if there are `at_least` examples."""
        longest = max(map(len, self.classes), default=0)
        if len(self.classes) > limits.CLASSES:
            problem = f"{len(self.classes):,} classes, over the limit of {limits.CLASSES:,}"
        elif longest > limits.LABEL_CHARACTERS:
            problem = f"a label of {longest:,} characters, over the limit of {limits.LABEL_CHARACTERS}"
        elif self.nearly_unique(at_least):
            problem = f"a new value for nearly every {self.level}"
        elif self.looks_real and len(self.classes) > _FEW:
            problem = f"{len(self.classes):,} labels, some with fractions"
        else:
            return None
        if self._numeric:
            keep = "If they are codes for classes, put a letter before each."
            return f"it has {problem}, and they are numbers. To predict the number, use --real. {keep}"
        return f"it has {problem}, so it is probably the wrong column. Choose another with --task."

    @cached_property
    def doubt(self) -> str | None:
        """What looks wrong with the labels as classes, if anything does."""
        if marks := self._no_labels:
            return f"{quoted(marks[0])} is taken to mean no label. If it is a class, give it another name."
        # Classes are numbered from 0 or 1. Years and ages are not.
        if self.looks_real or self._numeric and len(self.classes) > _FEW and np.nanmin(self._numbers) > 1:
            count = f"{len(self.classes):,} classes with no order"
            return f"its labels are numbers, but count as {count}. To predict the number, use --real."
        marks = list(filter(_MISSING.fullmatch, self.classes))
        if "0" in self.classes and [label for label in self.classes if label.startswith("-")] == ["-1"]:
            marks.append("-1")
        if marks:
            nothing = "write _ in its place" if self.level == "word" else "leave its cells empty"
            return f"{quoted(marks[0])} counts as a class. If it means that there is no label, {nothing}."
        tags = parse_tags(self.classes) if self.level == "word" else {}
        if 2 * sum(bool(kind) for _, kind in tags.values()) >= len(self.classes) > len(tags) > 0:
            return (
                f"most of its labels are entity tags, but not {quoted(min(set(self.classes) - set(tags)))}."
            )
        return self.not_classes(at_least=20)
