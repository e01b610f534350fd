"""A row, or several models' predictions for it, as lines for reading."""

from typing import Any


def describe(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    if "choices" in first:
        return _describe_question(rows)
    if "reply" in first:
        return _describe_free(rows)
    if "truth" in first:
        return _describe_decoded(rows)
    lines = [f"── {first['id']}  {first.get('source', '')}".rstrip(), first["prompt"], f"→ {first['completion']}"]
    for row in rows:
        if "trial" in row:
            answer = "" if row["prediction"] is None else f"  {'✓' if row['exact_match'] else '✗'} {row['prediction']}"
            lines.append(f"  {row['trial']}: loss {row['loss']:.3f}{answer}".replace("\n", " ↵ "))
    return "\n".join(lines)


def _describe_question(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    truth = first["choices"][first["answer"]] if first["answer"] >= 0 else "(none of the choices)"
    lines = [f"── {first['id']}  {first['benchmark']}, {first['shots']}-shot", first["prompt"].rstrip(), f"→ {truth}"]
    picks = (f"  {row['trial']}: {'✓' if row['correct'] else '✗'} {row['choices'][row['picked']]}" for row in rows)
    return "\n".join([*lines, *picks])


def _describe_free(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    truth = " / ".join(first["answers"]) or "(the documents do not say)"
    lines = [f"── {first['id']}  {first['source'] or ''}".rstrip(), first["prompt"], f"→ {truth}"]
    replies = (f"  {row['trial']}: {'✓' if row['correct'] else '✗'} {row['reply']}" for row in rows)
    return "\n".join(lines + [each.replace("\n", " ↵ ") for each in replies])


def _describe_decoded(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    answers = (f"  {_who(row)}: {'✓' if row['correct'] else '✗'} {row['prediction']}" for row in rows)
    lines = [f"── {first['id']}", first["prompt"], f"→ {first['truth']}"]
    return "\n".join(lines + [each.replace("\n", " ↵ ") for each in answers])


def _who(row: dict[str, Any]) -> str:
    return f"{row['trial']}, k={row['thoughts']}" if "thoughts" in row else row["trial"]
