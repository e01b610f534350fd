"""A model or dictionary at a URI, for libraries that read only local files. Each machine keeps one copy."""

from pathlib import Path

from filelock import FileLock

from datagen import keyed
from datagen.errors import UserError
from workflows.store import fingerprints
from workflows.store.location import Location

_WEIGHTS = ".safetensors"
_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")  # which are never loaded


def revision(source: Location) -> str:
    """Nothing is downloaded for this: sizes and dates stand in for the content."""
    return keyed.digest(*((name, each.size, each.mtime_ns) for name, each in source.files(recursive=False).items()))


def of_model(source: Location, with_weights: bool) -> str:
    left_out = _PICKLES if with_weights else (*_PICKLES, _WEIGHTS)
    names = [name for name in source.files(recursive=False) if not name.endswith(left_out)]
    return str(_copied(source, names, revision(source)))


def of(source: Location) -> str:
    """A file or a folder."""
    if not source.scheme:
        return source.path
    if source.is_file():
        return str(_copied(source.parent, [source.name], fingerprints.of_source(source)) / source.name)
    if not (names := list(source.files(recursive=False))):
        raise UserError(f"there is no file or folder {source}")
    return str(_copied(source, names, revision(source)))


def _copied(source: Location, names: list[str], version: str) -> Path:
    from huggingface_hub import cached_assets_path, constants  # slow, and most runs never need it

    folder = cached_assets_path("anaume", keyed.digest(source, version), assets_dir=constants.HF_ASSETS_CACHE)
    with FileLock(folder.with_suffix(".lock")):  # a node's workers start together
        for name in names:
            if not (folder / name).exists():
                partial = folder / f".{name}.partial"
                (source / name).copy_to(partial)
                partial.rename(folder / name)
    return folder
