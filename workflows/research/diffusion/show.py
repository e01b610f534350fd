"""`anaume show` for rankings, whose ids mean something only to the tokenizer that made them."""

import itertools
from collections.abc import Iterator

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.loading import Backbone
from workflows.configs import ShowCommand
from workflows.data.dataset import shuffled_rows
from workflows.models.sources import named, vocabulary_fingerprint
from workflows.store.location import Location
from workflows.store.records import RankingsManifest

_POSITIONS = 5


def blocks(config: ShowCommand, manifest: RankingsManifest, parts: list[Location]) -> Iterator[str]:
    name = config.model or manifest.model.name
    tokenizer = named(Backbone, name, config.trust_remote_code, config).tokenizer()
    if vocabulary_fingerprint(tokenizer) != manifest.tokenizer["fingerprint"]:
        raise UserError(
            f"{config.folder} was made with another tokenizer than that of {name}; "
            f"name the model that made it, {manifest.model.revision}, with --model"
        )
    # Rankings can be far larger than memory.
    some = sorted(parts, key=lambda part: keyed.digest(config.seed, part.name))[: config.limit]
    for row in itertools.islice(shuffled_rows(some, config.seed), config.limit):
        lines = [f"── {row['id']}  t={row['t']:.2f}, {row['oracle']}", tokenizer.decode(row["input_ids"])]
        ranked = zip(row["positions"], row["scores"], row["gold_ids"], row["predicted_ids"], strict=True)
        for position, score, gold, predicted in itertools.islice(ranked, _POSITIONS):
            truth, model = (tokenizer.decode([each]) for each in (gold, predicted))
            lines.append(f"  {position:>4}  {score:+.3f}  truth {truth!r}, model {model!r}")
        yield "\n".join(lines)
