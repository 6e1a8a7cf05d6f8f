"""What a reader made of a file, for checking before a long run."""

from collections import Counter
from typing import Any

from vinfo.corpora.corpus import Corpus
from vinfo.corpora.textfile import listed


def summarise(corpus: Corpus) -> dict[str, Any]:
    """The format, the counts and, for each task, its number of classes and of missing labels."""
    tasks = {task: corpus.columns[task].as_classes() for task in corpus.tasks}
    doubts = {task: corpus.columns[task].doubt for task in tasks}
    return {
        "format": corpus.format,
        "sentences": len(corpus.sentences),
        "words": corpus.n_words,
        "tasks": {task: len(set(column.labels) - {None}) for task, column in tasks.items()},
        "unlabelled": {task: int((column.codes < 0).sum()) for task, column in tasks.items()},
        "warnings": [f"{listed([task])}: {doubt}" for task, doubt in doubts.items() if doubt],
    }


def describe(corpus: Corpus) -> str:
    """The summary as text, with the commonest labels and the first sentence beside its labels."""
    summary = summarise(corpus)
    longest = max(map(len, corpus.sentences))
    lines = [
        f"{corpus.name}: {corpus.format}, {summary['sentences']:,} sentences, {summary['words']:,} words "
        f"(the longest sentence has {longest:,})"
    ]
    if corpus.groups is not None:
        lines.append(
            f"The rows are overlapping phrases, kept together in {len(set(corpus.groups)):,} groups."
        )
    if corpus.text_columns:
        lines.append(f"The text is in: {listed(list(corpus.text_columns))}")
    if corpus.messages:
        roles = listed([message["role"] for message in corpus.messages[0]])
        lines.append(f"Each row is a conversation, for the model's chat template. The first's turns: {roles}")
    if others := sorted(corpus.aside - set(corpus.text_columns)):
        lines.append(f"Other columns, which are tasks only if --task names them: {listed(others)}")
    if derived := corpus.derived_tasks:
        sources = [f"from {listed(corpus.entity_columns) if t == 'entity' else 'the heads'}" for t in derived]
        lines.append(f"Derived tasks: {', '.join(map('{} ({})'.format, derived, sources))}")
    if not corpus.tasks:
        return "\n".join(lines if derived else [*lines, "It has no labels, so there is no task."])

    tasks = [["task", "one label a", "classes", "unlabelled", "score", "commonest"]]
    first = corpus.sentences[0][:8]
    example = [["word", *first]]
    for task in corpus.tasks:
        column = corpus.columns[task].as_classes()
        counts = [f"{summary[key][task]:,}" for key in ("tasks", "unlabelled")]
        score = "f1" if column.marks_entities else "accuracy"
        commonest = [label for label, _ in Counter(filter(None, column.labels)).most_common(4)]
        tasks.append([listed([task]), column.level, *counts, score, listed(commonest)])
        if not task.startswith("feats.") and column.level != "target":
            example.append([task, *column.labels[: len(first) if column.level == "word" else 1]])
    example = [[listed([cell or "_"]) for cell in row] for row in example]
    lines += ["", *_aligned(tasks), "", "The first sentence begins:", *_aligned(example)]
    return "\n".join(lines + [f"\nwarning: {warning}" for warning in summary["warnings"]])


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(len(row[index]) for row in rows if index < len(row)) for index in range(len(rows[0]))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
