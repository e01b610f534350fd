"""Problems in, graded replies out, with what the thoughts held."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import torch

from datagen.problems import grading
from datagen.problems.concepts import Graph
from datagen.problems.schema import PROSQA
from mdlm.backbones.loading import context_length
from mdlm.coconut import reasoner
from mdlm.coconut.framing import THOUGHT, Framer, parts_of
from mdlm.coconut.reasoner import InferenceConfig, Moment
from mdlm.coconut.thinker import Thinker

Row = Mapping[str, Any]
_BATCH_TOKENS = {"cpu": 8192, "cuda": 32_768}  # these bound the key-value cache
_READ_TOKENS = 3
_READING = pa.struct([("token", pa.string()), ("probability", pa.float32())])
_NODE = pa.struct([("node", pa.string()), ("probability", pa.float32()), ("leads_to_target", pa.bool_())])
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("id", "prompt", "truth", "prediction")),
        ("steps", pa.list_(pa.string())),
        ("thoughts", pa.int32()),
        ("correct", pa.bool_()),
        ("tokens", pa.int32()),
        ("readings", pa.list_(pa.list_(_READING))),
        ("outcome", pa.string()),  # this column and the next are for ProsQA
        ("frontier", pa.list_(_NODE)),
    ]
)


def accuracy(framer: Framer, rows: Sequence[Row], thinker: Thinker, inference: InferenceConfig) -> float:
    graded = answers(thinker, framer, inference, rows, [inference.thoughts], explained=False)
    return sum(each["correct"] for each in graded) / len(rows)


@torch.no_grad()
def answers(
    thinker: Thinker,
    framer: Framer,
    inference: InferenceConfig,
    rows: Sequence[Row],
    counts: Sequence[int],
    explained: bool = True,
) -> list[dict[str, Any]]:
    """A row for each problem and each of these ascending numbers of thoughts."""
    problems, found = [framer.problem(row) for row in rows], []
    context = context_length(thinker.model.config) or 1 << 20
    for batch in _batches([len(each) for each in problems], thinker):
        own, questions = [rows[at] for at in batch], [problems[at].question.tolist() for at in batch]
        for moment in reasoner.moments(thinker, inference.arm, questions, counts):
            lead = len(inference.arm.lead(moment.thoughts))
            # Room for a longer path than the true one, without paying for a model that never stops.
            limits = [
                min(2 * (len(problems[at]) - len(asked)) + 8, context - len(asked) - lead)
                for at, asked in zip(batch, questions, strict=True)
            ]
            inner = _insides(thinker, framer, inference, own, moment) if explained else [{}] * len(own)
            for row, more, tokens in zip(
                own, inner, reasoner.replies(thinker, moment, limits, framer.end_id), strict=True
            ):
                spent = len(tokens) + moment.thoughts * (inference.arm.filler == THOUGHT)  # pauses are read, not made
                reply = framer.decode([each for each in tokens if each != framer.end_id])
                found.append(_graded(row, reply) | {"thoughts": moment.thoughts, "tokens": spent} | more)
    return sorted(found, key=lambda each: (each["thoughts"], each["id"]))


def readings(framer: Framer, moment: Moment) -> list[list[list[dict[str, Any]]]]:
    """The likeliest tokens: [row][thought][rank]."""
    found: list[list[Any]] = [[] for _ in moment.logits]
    for logits in moment.readings:
        chances, tokens = (each.tolist() for each in logits.float().softmax(-1).topk(_READ_TOKENS))
        for row, *best in zip(found, tokens, chances, strict=True):
            row.append([{"token": framer.decode([token]), "probability": p} for token, p in zip(*best, strict=True)])
    return found


def _graded(row: Row, reply: str) -> dict[str, Any]:
    reasoning, answer = parts_of(reply)
    correct = answer is not None and grading.matches(row["kind"], answer, row["answer"])
    graph = _graph(row)
    asked = {"id": row["id"], "prompt": row["question"], "steps": row["steps"], "truth": row["answer"]}
    return asked | {"prediction": reply, "correct": correct, "outcome": graph and graph.outcome(reasoning, correct)}


def _insides(
    thinker: Thinker, framer: Framer, inference: InferenceConfig, rows: Sequence[Row], moment: Moment
) -> list[dict[str, Any]]:
    """After the thoughts of k steps, the next step would be "Every X is…", with X at depth k."""
    depth, rest = divmod(moment.thoughts, inference.thoughts_per_step)
    graphs = [_graph(row) if depth and not rest and depth < len(row["steps"]) else None for row in rows]
    nodes = [list(graph.frontier(depth).items()) if graph else [] for graph in graphs]
    frontiers: list[list[dict[str, Any]]] = [[] for _ in rows]
    for rank in range(max(map(len, nodes))):
        endings = [framer.text(f" {each[rank][0]}") if rank < len(each) else [framer.end_id] for each in nodes]
        chances = reasoner.chances(thinker, moment, framer.text("Every"), endings)
        for frontier, each, chance in zip(frontiers, nodes, chances, strict=True):
            frontier += [
                {"node": node, "probability": chance, "leads_to_target": leads} for node, leads in each[rank:][:1]
            ]
    return [
        {"readings": read, "frontier": each} for read, each in zip(readings(framer, moment), frontiers, strict=True)
    ]


def _graph(row: Row) -> Graph | None:
    return Graph.of(row["question"]) if row["kind"] == PROSQA else None


def _batches(lengths: Sequence[int], thinker: Thinker) -> Iterator[list[int]]:
    budget = _BATCH_TOKENS[thinker.marks.device.type] if thinker.can_pad else 1
    waiting = sorted(range(len(lengths)), key=lambda at: -lengths[at])
    while waiting:
        size = max(budget // lengths[waiting[0]], 1)
        yield waiting[:size]
        waiting = waiting[size:]
