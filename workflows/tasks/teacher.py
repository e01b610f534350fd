"""The stage of `tasks` that asks a teacher about each kept passage, and leaves taught/PART.json for `make_tasks`.

One worker makes all the requests, on threads. That bounds them over the whole cluster, and it is the server that works.
"""

import contextlib
import heapq
import statistics
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from datagen import keyed
from datagen.corpus.passages import Passage
from datagen.endpoint import FAILED, Endpoint, Reply
from datagen.errors import UserError
from datagen.tally import Tally
from datagen.teacher import prompt
from datagen.teacher.config import TeacherConfig
from datagen.teacher.replies import checked
from workflows import runtime
from workflows.configs import TasksCommand
from workflows.runtime.executor import Executor, cluster_address
from workflows.store.location import Location
from workflows.tasks import teacher_cache
from workflows.tasks.teacher_cache import ReplyCache
from workflows.terminal import Progress, Say, listed

_FIRST_PASSAGES = 16  # whose new replies decide whether to go on
_LEAST_SHARE_KEPT = 0.15
_QUEUED_A_THREAD = 8  # so that no thread idles while a part's slowest reply is awaited
_BETTER_MODEL = "use a model that writes Japanese and follows a JSON schema"
_REMEDIES = {
    "teacher_reply_cut": f"raise --teacher-max-tokens, or {_BETTER_MODEL}",
    "teacher_request_failed": "lower --teacher-max-tokens for a short context, or raise --teacher-timeout",
}


def check(config: TasksCommand) -> None:
    """Refuse a wrong URL, key or model name. On a cluster a worker looks, since its network and key are what count."""
    if config.teacher:
        runtime.planned(partial(_check_here, config), bool(cluster_address()), config)


def _check_here(config: TeacherConfig) -> None:
    with contextlib.closing(config.open_teacher()) as endpoint:
        endpoint.check(prompt.SCHEMA)


def replies_of(config: TeacherConfig, work: Location, part: str) -> dict[str, Reply]:
    """By passage id."""
    stored = (work / f"taught/{part}.json").read_json() if config.teacher else {}
    return {key: Reply(*reply) for key, reply in stored.items()}


def prune(dataset: Location, executor: Executor) -> None:
    """Call it once passages/ is whole, with or without a teacher, so that a withdrawn record is in no file."""
    if teacher_cache.folder_of(dataset).is_folder():
        executor.collect([partial(teacher_cache.prune, dataset)])


@dataclass(frozen=True)
class TeacherStage:
    config: TeacherConfig
    dataset: Location
    work: Location
    parts: Mapping[str, Callable[[], Sequence[Passage]]]  # for each part's name, what gives its kept passages
    earlier: Sequence[Location] = ()  # other datasets, whose replies are used again

    def run(self, executor: Executor) -> None:
        if self.config.teacher and (names := self.untaught()):
            with executor.relay() as say:
                executor.map("asking the teacher", partial(self._teach, say=say), [names], lambda _: None, 1)

    def untaught(self) -> list[str]:
        done = (self.work / "taught").files()
        return [name for name in self.parts if f"{name}.json" not in done]

    def _teach(self, names: list[str], say: Say) -> None:
        cache, concurrency = ReplyCache(self.config, self.dataset, self.earlier), self.config.teacher_concurrency
        first: list[str] = []
        new = stored = 0
        for name in names:
            texts = [each.text for each in self.parts[name]()]
            own = [each for each in texts if each not in cache]
            first = heapq.nsmallest(max(_FIRST_PASSAGES, concurrency), {*first, *own}, key=keyed.digest)
            new, stored = new + len(own), stored + len(texts) - len(own)
        say(f"asking {self.config.teacher_model} about {new:,} passages; {stored:,} others are stored")
        progress = Progress("asking the teacher, passage", new, say)
        with contextlib.closing(self.config.open_teacher()) as endpoint:
            with _Requests(self.config, endpoint, cache, progress) as requests:
                if not (self.work / "taught").files():
                    requests.start(first)
                    self._judge(requests.replies(first), bool(stored), cache, say)
                self._teach_parts(names, requests, cache)
            if requests.failed:
                say(f"warning: {len(requests.failed):,} request(s) kept failing; --overwrite asks only for those again")

    def _teach_parts(self, names: list[str], requests: "_Requests", cache: ReplyCache) -> None:
        """Later parts are begun before a part is finished, so that the server stays busy."""
        begun: deque[tuple[str, dict[str, str]]] = deque()

        def finish() -> None:
            name, texts = begun.popleft()
            replies = requests.replies(texts.values())
            cache.pack(texts.values())
            (self.work / f"taught/{name}.json").write_json({key: replies[text] for key, text in texts.items()})

        for name in names:
            texts = {each.passage_id: each.text for each in self.parts[name]()}
            requests.start(texts.values())
            begun.append((name, texts))
            while sum(len(each[1]) for each in list(begun)[1:]) >= _QUEUED_A_THREAD * self.config.teacher_concurrency:
                finish()
        while begun:
            finish()

    def _judge(self, replies: Mapping[str, Reply], is_update: bool, cache: ReplyCache, say: Say) -> None:
        """An update may be only the passages that failed before, or a few that have nothing to ask."""
        if is_update:
            replies = {text: reply for text, reply in replies.items() if reply.fault != FAILED}
            if len(replies) < _FIRST_PASSAGES // 2:
                return
        tally = Tally()
        shares = {text: checked(text, reply, tally).share_kept for text, reply in replies.items()}
        if not shares or statistics.mean(shares.values()) >= _LEAST_SHARE_KEPT:
            return
        for text in (text for text, share in shares.items() if share < _LEAST_SHARE_KEPT):
            cache.discard(text)  # or they would also stop a run against the mended server
        say_rejected(tally, say)
        remedy = next((_REMEDIES[each] for each, _ in tally.drops.most_common() if each in _REMEDIES), _BETTER_MODEL)
        reasons = listed(dict(tally.drops.most_common()))
        raise UserError(
            f"stopped, since the teacher's replies to the first {len(replies)} passage(s) were nearly all rejected "
            f"({reasons}); {remedy}"
        )


def say_rejected(tally: Tally, say: Say) -> None:
    for reason, _ in tally.drops.most_common():
        for sample in tally.samples[reason][:2]:
            say(f"{reason}: {' '.join(sample.split())}")


class _Requests:
    """Asks about passages on a bounded number of threads, and stores each reply before it asks for the next."""

    def __init__(self, config: TeacherConfig, endpoint: Endpoint, cache: ReplyCache, progress: Progress) -> None:
        self._config, self._endpoint, self._cache, self._progress = config, endpoint, cache, progress
        self._pool, self._lock = ThreadPoolExecutor(config.teacher_concurrency), threading.Lock()
        self._started: dict[str, Future[None]] = {}
        self._error: Exception | None = None
        self.failed: dict[str, Reply] = {}  # not stored, so that a later run tries them again

    def __enter__(self) -> "_Requests":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        """Replies that are under way are awaited, unless the user interrupts."""
        self._pool.shutdown(wait=kind is not KeyboardInterrupt, cancel_futures=True)

    def start(self, passages: Iterable[str]) -> None:
        for each in passages:
            if not (each in self._started or each in self._cache or each in self.failed):
                self._started[each] = self._pool.submit(self._ask, each)

    def replies(self, passages: Collection[str]) -> dict[str, Reply]:
        """Waits for those that were started."""
        for future in filter(None, (self._started.pop(each, None) for each in passages)):
            future.result()
            if isinstance(self._error, UserError):
                raise UserError(f"{self._error}. The replies so far are stored, and the same command goes on from them")
            if self._error:
                raise self._error
        return {each: self.failed[each] for each in passages if each in self.failed} | self._cache.read(passages)

    def _ask(self, passage: str) -> None:
        if self._error:
            return
        try:
            reply = prompt.ask(self._endpoint, passage, self._config.teacher_max_tokens)
            if reply.fault == FAILED:
                self.failed[passage] = reply
            else:
                self._cache.add(passage, reply)
            with self._lock:
                self._progress.advance()
        except Exception as error:  # such as a full disk, after which more replies would be wasted
            self._error = error
