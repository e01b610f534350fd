"""How busy `tasks --teacher` keeps a server, and a replay of replies that were written elsewhere.

python -m bench.teacher rate                     # against a mock on loopback
python -m bench.teacher prompts DATASET > FILE   # JSON Lines: each passage, with its messages and schema
python -m bench.teacher replay FILE              # serves JSON Lines of `passage` and `reply`, as the model "mock"
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pyarrow.parquet as pq

from datagen.teacher import prompt
from tests import endpoints


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run in (rate, prompts, replay):
        commands.add_parser(run.__name__).set_defaults(run=run)
    commands.choices["rate"].add_argument("--passages", type=int, default=960)
    commands.choices["rate"].add_argument("--concurrency", type=int, default=32)
    commands.choices["rate"].add_argument("--latency", type=float, default=1.0)
    commands.choices["rate"].add_argument("--ray", action="store_true")
    commands.choices["prompts"].add_argument("dataset", type=Path)
    commands.choices["replay"].add_argument("file", type=Path)
    commands.choices["replay"].add_argument("--port", type=int, default=8000)
    options = vars(parser.parse_args())
    options.pop("run")(**options)


def rate(passages: int, concurrency: int, latency: float, ray: bool) -> None:
    times = []

    def teach(passage: str) -> str:
        times.append(time.monotonic())
        time.sleep(latency)
        times.append(time.monotonic())
        return endpoints.facts(("守衛室", [f"{passage.partition('の')[0]}の鍵はどこで借りますか？"]))

    with tempfile.TemporaryDirectory() as scratch, endpoints.serving(teach) as server:
        corpus = Path(scratch, "corpus.jsonl")
        texts = (f"第{number}倉庫の鍵は守衛室で借りる。返却は翌日までとする。" for number in range(passages))
        corpus.write_text("\n".join(json.dumps({"text": text}) for text in texts))
        words = ["tasks", corpus, "--out", Path(scratch, "out"), *([] if ray else ["--local"])]
        words += ["--teacher", server.url, "--teacher-model", endpoints.MODEL, "--teacher-concurrency", concurrency]
        start = time.monotonic()
        subprocess.run([sys.executable, "-m", "workflows", *map(str, words)], check=True)
        whole, asking = time.monotonic() - start, max(times) - min(times)
    best = len(server.asked) * latency / concurrency
    print(
        f"{len(server.asked):,} requests, at most {server.most_at_once} at a time; of the possible rate, "
        f"{best / asking:.0%} from the first request to the last reply ({asking:.1f} s), "
        f"and {best / whole:.0%} over the whole command ({whole:.1f} s)"
    )


def prompts(dataset: Path) -> None:
    for text in pq.read_table(dataset / "passages")["text"].to_pylist():
        line = {"passage": text, "messages": prompt.messages(text), "schema": prompt.SCHEMA}
        print(json.dumps(line, ensure_ascii=False))


def replay(file: Path, port: int) -> None:
    """A `reply` is the text, or its JSON as an object."""
    replies = {each["passage"]: each["reply"] for each in map(json.loads, file.read_bytes().splitlines())}

    def teach(passage: str) -> str | endpoints.Raw:
        if (reply := replies.get(passage)) is None:
            return endpoints.Raw(400, json.dumps({"error": {"message": "the replay lacks this passage"}}))
        return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)

    with endpoints.serving(teach, port) as server:
        print(f"--teacher {server.url} --teacher-model {endpoints.MODEL}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
