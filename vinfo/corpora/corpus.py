"""A table of sentences and their labels, whatever the format that it came in."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from vinfo.corpora.labels import Column, Level
from vinfo.corpora.targets import Targets
from vinfo.corpora.textfile import listed, quoted
from vinfo.corpora.trees import MISSING, Trees
from vinfo.errors import VinfoError, warn
from vinfo.sentences import Written, gaps_of, text_of

DOCUMENT = "document"  # The column that says which document a sentence belongs to.


@dataclass(frozen=True, eq=False)
class Labelled:
    """The examples of one task. Each array has one entry an example."""

    level: Level
    rows: np.ndarray
    """Each example's row in a matrix with one row a word (or, at that level, a sentence) of the corpus."""
    labels: np.ndarray
    sentence: np.ndarray
    """The index of each example's sentence."""
    groups: np.ndarray
    """What must stay together in a split: the sentence or, for a phrase, the sentence that contains it."""
    score: str
    """`accuracy` or `f1`, and the labels are strings; or `r2`, and they are floats."""
    unlabelled: int = 0
    """How many words or sentences are left out because they have no label."""
    column: str = ""
    """The column that the labels come from."""
    spans: np.ndarray | None = None
    """If an example is a span or a pair, the first row and the end of each: (examples, 1 or 2, 2)."""
    partner: str = "second"
    """What a pair's second span is called."""

    @property
    def unit(self) -> str:
        """What an example is."""
        return self.level if self.spans is None else "span"

    @property
    def sides(self) -> dict[str, np.ndarray]:
        """The (start, end) of each word or first span, under "", and of a second span, under its prefix."""
        spans = self.rows[:, None, None] + [0, 1] if self.spans is None else self.spans
        return dict(zip(["", f"{self.partner}_"], spans.swapaxes(0, 1), strict=False))

    def subset(self, chosen: np.ndarray) -> "Labelled":
        """The examples that a mask, or an array of indices, chooses."""
        return replace(
            self, **{name: x[chosen] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        )


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Sentences, each a list of words, with one or more tasks: labels for the words or the sentences."""

    sentences: list[list[str]]
    columns: dict[str, Column]
    format: str
    checksums: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file that was read (once unpacked), by its name."""
    groups: np.ndarray | None = None
    """For a corpus of overlapping phrases, the same number for all those from one sentence."""
    name: str = "The corpus"
    """What messages call it."""
    absent: dict[str, str] = field(default_factory=dict)
    """How to obtain a task that the corpus may lack."""
    aside: frozenset[str] = frozenset()
    """The columns that are kept but not listed as tasks: IDs, text, and any that `columns` left out."""
    text_columns: tuple[str, ...] = ()
    """The columns of a table whose words make up the sentences."""
    fields: tuple[str, ...] = ()
    """The template's fields that it was read with."""
    trees: Trees | None = None
    targets: Targets | None = None
    messages: list[list[dict[str, Any]]] | None = None
    """Each row's conversation, if it has one. Its sentence is then the words of all the messages."""

    def __post_init__(self) -> None:
        for task, column in self.columns.items():
            if len(column.codes) != (expected := self.counts(column.level).sum()):
                raise VinfoError(f"{task} has {len(column.codes):,} labels for {expected:,} {column.level}s.")

    def __repr__(self) -> str:
        size = f"{len(self.sentences):,} sentences, {self.n_words:,} words"
        return f"<Corpus of {size}; tasks: {listed(self.tasks)}>"

    @cached_property
    def input(self) -> Literal["text", "words", "messages", "none"]:
        """What a model would read of each row."""
        if self.messages or not self.n_words:
            return "messages" if self.messages else "none"
        return "text" if isinstance(self.sentences[0], Written) else "words"

    @property
    def tasks(self) -> list[str]:
        """The names of the tasks. `labelled` also takes the name of a column that is set aside."""
        return [name for name in self.columns if name not in self.aside]

    @property
    def derived_tasks(self) -> list[str]:
        """The tasks that can be built from its trees and its entity tags."""
        heads = self.trees is not None and (self.trees.heads != MISSING).any()
        offered = {
            "arc": heads and self.find("deprel"),
            "depth": heads,
            "entity": len(self.entity_columns) == 1,
        }
        return [name for name, held in offered.items() if held and not self.find(name)]

    @property
    def entity_columns(self) -> list[str]:
        """The columns that may hold the named entities: `ner` or `ner_tags`, or else any with such tags."""
        tagged = [name for name, column in self.columns.items() if column.marks_entities]
        tagged = [name for name in tagged if name not in self.aside] or tagged
        named = [name for name in tagged if name in ("ner", "ner_tags")][:1]
        return named or [name for name in tagged if not name.startswith("chunk")] or tagged

    def find(self, name: str) -> str | None:
        """The name of the column that is called this, whatever the case of its letters."""
        alike = [other for other in self.columns if other.casefold() == name.casefold()]
        return name if name in alike else alike[0] if len(alike) == 1 else None

    @property
    def n_words(self) -> int:
        """The number of words, labelled or not."""
        return int(self.starts[-1])

    @cached_property
    def starts(self) -> np.ndarray:
        """The row of each sentence's first word, and then the number of words."""
        return np.cumsum([0, *map(len, self.sentences)])

    @cached_property
    def words(self) -> np.ndarray:
        """All the words, in order."""
        return np.array([word for words in self.sentences for word in words], dtype=object)

    @property
    def texts(self) -> np.ndarray:
        """Each sentence as it was written."""
        return np.array(list(map(text_of, self.sentences)), dtype=object)

    @cached_property
    def gaps(self) -> list[str]:
        """The text that comes before each word within its sentence."""
        return [gap for words in self.sentences if words for gap in ("", *gaps_of(words))]

    def counts(self, level: str) -> np.ndarray:
        """How many words, sentences or targets each sentence has."""
        if level == "target" and self.targets:
            return self.targets.counts
        return np.diff(self.starts) if level == "word" else np.ones(len(self.sentences), dtype=np.int64)

    def rows_of(self, sentences: np.ndarray, level: str) -> np.ndarray:
        """The rows of these sentences' words, or targets, among those of the whole corpus."""
        counts, ends = self.counts(level)[sentences], np.cumsum(self.counts(level))[sentences]
        return np.repeat(ends - np.cumsum(counts), counts) + np.arange(counts.sum())

    def subset(self, indices: Iterable[int]) -> "Corpus":
        """The sentences at `indices`, in that order, with their labels."""
        chosen = np.fromiter(indices, dtype=np.int64)
        rows = {level: self.rows_of(chosen, level) for level in ("word", "sentence", "target")}
        return replace(
            self,
            sentences=[self.sentences[index] for index in chosen],
            messages=self.messages and [self.messages[index] for index in chosen],
            columns={task: column.subset(rows[column.level]) for task, column in self.columns.items()},
            groups=None if self.groups is None else self.groups[chosen],
            trees=self.trees and self.trees.subset(rows["word"]),
            targets=self.targets and self.targets.subset(chosen, rows["target"]),
        )

    def labelled(self, task: str, real: bool = False) -> Labelled:
        """The words, sentences or targets that have a label for `task`, whose name may be in any case.

        With `real` the labels are numbers. A cell that is empty, or holds a mark such as NA, then has none.
        """
        column, about = self._column(task), f"{self.name}, task {quoted(task)}:"
        if problem := column.not_numbers() if real else column.not_classes():
            raise VinfoError(f"{about} {problem}")
        if real:
            values, score = column.numbers(), "r2"
            rows = np.flatnonzero(~np.isnan(values))
        else:
            if column.doubt:
                warn(f"{about} {column.doubt}")
            column = column.as_classes()
            values, rows = np.array([*column.classes, ""])[column.codes], np.flatnonzero(column.codes >= 0)
            score = "f1" if column.marks_entities else "accuracy"
        unlabelled = len(values) - len(rows)
        return self.label(
            column.level, rows, values[rows], score, unlabelled=unlabelled, column=self.find(task) or task
        )

    def label(self, level: Any, rows: np.ndarray, labels: np.ndarray, score: str, **more: Any) -> Labelled:
        """The examples at these rows, with these labels. `more` are the further fields of `Labelled`."""
        sentence = np.repeat(np.arange(len(self.sentences)), self.counts(level))[rows]
        groups = sentence if self.groups is None else self.groups[sentence]
        return Labelled(level, rows, labels, sentence, groups, score, **more)

    def climb(self, task: str) -> tuple[np.ndarray, np.ndarray]:
        """The row of each word's head, and its depth, for a `task` that needs them. A root heads itself."""
        if self.trees is None:
            remedy = self.absent.get(task, "Give a CoNLL-U file, with each word's head in column 7.")
            raise VinfoError(f"{self.name} has no dependency trees, which the task {task} needs. {remedy}")
        return self.trees.climb(self.counts("word"))

    def _column(self, task: str) -> Column:
        if name := self.find(task):
            return self.columns[name]
        if self.targets and task.casefold().startswith("edge."):
            return self.targets.whether(task[5:])  # No target of this file need have the label.
        tasks, aside = self.tasks + self.derived_tasks, sorted(self.aside - set(self.text_columns))
        others = f"Its tasks are: {listed(tasks)}." if tasks else "It has no labels at all."
        others += f" Its other columns are: {listed(aside)}." if aside else ""
        if task == "edge" and self.targets:
            others = f"Its targets have several labels each, so each label is a task. {others}"
        raise VinfoError(f"{self.name} has no task {quoted(task)}. {self.absent.get(task, others)}")
