"""The options of the training loop, and of the mixture of tasks that it is fed."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from datagen.errors import UserError
from datagen.options import Options, Seeded, flag, option, with_options
from datagen.tasks.kinds import KINDS, switch_of
from datagen.tasks.names import BLANK, CONTINUATION, TEXT
from mdlm.training.mix import REPLAY, Mix, Share

SHARES = {f"{name}_share": name for name, kind in KINDS.items() if kind.is_optional}  # each option's task
_SHARE_OPTIONS = {
    share: (float, option(0.0, help=f"share of the {KINDS[task].share_of} that {task} tasks replace", low=0, high=1))
    for share, task in SHARES.items()
}
_LONGER_RECORDS = "raise --max-tokens, or make tasks from longer records (--unit paragraph or file)"
_SHORTER_PASSAGES = "raise --max-tokens, or make shorter passages with --max-chars"


@dataclass(frozen=True, kw_only=True)
@with_options(_SHARE_OPTIONS, after="m_end")
class MixtureConfig(Options):
    """The shares of the tasks, but for m, whose default is each command's own."""

    m_end: float | None = option(None, help="let m move evenly to this value during the run", low=0, high=1)
    blank_curriculum: bool = option(False, help="order the blank tasks from the fewest hidden characters to the most")

    def mix(self, m: float, text_share: float = 0, only_task: str | None = None, replay_share: float = 0) -> Mix:
        """Plain text, replay and the other shares come first. m divides the rest, unless `only_task` takes it."""
        own = {task: getattr(self, share) for share, task in SHARES.items() if getattr(self, share)}
        shares, left = [], Fraction(1)
        given = {TEXT: text_share, REPLAY: replay_share} | own
        for task, value in given.items():
            if value and (task not in KINDS or KINDS[task].share_of == "examples"):
                if _exact(value) > left:
                    named = ", ".join(f"{flag(name)}-share {share:g}" for name, share in given.items() if share)
                    raise UserError(f"the shares add up to more than 1 ({named}); lower one")
                shares.append(Share(task, _exact(value) / left, _exact(value) / left))
                left -= _exact(value)
        if only_task:
            tasks = {only_task: _SHORTER_PASSAGES}
        else:
            tasks = {BLANK: f"use --m 0, {_LONGER_RECORDS}", CONTINUATION: f"use --m 1, {_LONGER_RECORDS}"}
            tasks |= {
                task: f"use {flag(task)}-share 0, make the tasks with {flag(switch_of(task))}, or add text"
                for task in own
            }
            shares.append(
                Share(BLANK, _exact(m), _exact(m if self.m_end is None else self.m_end), self.blank_curriculum)
            )
            inner = (task for task in own if KINDS[task].share_of == "continuations")
            shares += [Share(task, _exact(own[task]), _exact(own[task])) for task in inner]
        tasks |= {TEXT: _SHORTER_PASSAGES} if text_share else {}
        tasks |= {REPLAY: "raise --max-tokens, or use --replay-share 0"} if replay_share else {}
        who = "this method" if only_task else f"m={m:g}"
        lacking = "{} needs {} rows, and the training split has none that fit; {}"
        return Mix({task: lacking.format(who, task, remedy) for task, remedy in tasks.items()}, tuple(shares))


def _exact(share: float) -> Fraction:
    return Fraction(str(share))  # so that 0.1 is one in ten


@dataclass(frozen=True, kw_only=True)
class MethodConfig(Options):
    text_share: float = option(
        0.0, help="share of the examples that are a plain passage, beside the tasks", low=0, high=1
    )
    replay_share: float = option(
        0.0, help="share of the examples that are general text and instructions, against forgetting", low=0, high=1
    )
    prompt_loss: bool = option(False, help="learn each task's prompt as well as its answer")
    question_noise: float = option(
        0.0, help="how much the training questions' phrases are left out, added to and reworded", low=0, high=1
    )
    passage_loss: float = option(0.0, help="weight of a loss for telling a question's passage at each token", low=0)


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Seeded):
    examples: int | None = option(None, help="examples to train on, in place of --epochs", low=1)
    epochs: float | None = option(
        None, help="examples for each training passage (default: 1; planner: 8)", low=0.000001
    )
    tokens: int | None = option(None, help="tokens to train on, prompts included, in place of --epochs", low=1)
    batch_size: int = option(32, help="examples in a step, over all workers", low=1)
    lr: float = option(2e-4, help="peak learning rate (default: 0.0002; planner: 0.003)", low=0)
    lr_decay: Literal["cosine", "late", "none"] = option(
        "cosine", help="after the warm-up; late waits for 0.6 of the run (default: cosine; none for coconut)"
    )
    optimizer: Literal["adamw", "muon"] = option("adamw", help="sft: muon is for LoRA, and wants a higher --lr")
    warmup: float = option(0.03, help="share of the steps in which the rate rises", low=0, high=1)
    weight_decay: float = option(0.0, help="decoupled weight decay (default: 0; planner: 0.01)", low=0)
    max_grad_norm: float = option(1.0, help="gradient clipping; 0 turns it off", low=0)
    max_tokens: int = option(1024, help="longer examples are dropped and counted", low=2)
    lora_rank: int = option(16, help="LoRA's rank", low=1)
    lora_alpha: float = option(16.0, help="LoRA's alpha", low=0)
    lora_dropout: float = option(0.0, help="LoRA's dropout", low=0, high=1)
    lora_targets: tuple[str, ...] = option(("qkv", "head"), help="qkv, head, all-linear, or layer names such as o_proj")
    lora_depth: float = option(
        1.0, help="share of the blocks, from the last, that get LoRA; fewer train faster", low=0, high=1
    )
    pack_tokens: int | None = option(
        None,
        help="most tokens in one forward pass (default: what fits, up to thousands on a GPU)",
        low=1,
        affects_result=False,
    )
    gradient_checkpointing: bool = option(
        False,
        help="compute each layer again for its gradients (default: for sft, where memory is short)",
        affects_result=False,
    )
    shard: bool = option(False, help="give each worker a slice of the weights (FSDP)", affects_result=False)
    trackers: tuple[str, ...] = option(
        (), help="Accelerate's trackers to log to beside TensorBoard, such as mlflow or wandb", affects_result=False
    )
    checkpoint_minutes: float = option(
        5.0, help="time between the checkpoints that an interrupted run resumes from", low=0, affects_result=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(given := [name for name in ("examples", "epochs", "tokens") if getattr(self, name)]) > 1:
            raise UserError(f"'{given[0]}' and '{given[1]}' both set the length of training; keep one")
        if self.shard and self.optimizer == "muon":
            raise UserError("--optimizer muon needs each matrix whole; with --shard, use --optimizer adamw")
        if not self.lora_targets:
            raise UserError("--lora-targets needs at least one layer")

    def steps_for(self, passages: int, tokens_an_example: float = 1) -> int:
        """Whole steps, rounded up. Every m gets the same examples, or with --tokens the same tokens."""
        if self.tokens:
            return math.ceil(self.tokens / tokens_an_example / self.batch_size)
        return math.ceil((self.examples or (self.epochs or 1) * passages) / self.batch_size)
