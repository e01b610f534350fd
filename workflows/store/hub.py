"""Datasets on the Hugging Face hub, through its cache."""

from collections.abc import Sequence

from datagen.errors import UserError, first_line

PREFIX = "hf://datasets/"


def download_dataset(path: str, patterns: Sequence[str] | None) -> str:
    """The folder that holds the files of `OWNER/NAME` that match."""
    import huggingface_hub  # slow, and most runs never need it

    try:
        name, allowed = path.removeprefix(PREFIX), list(patterns) if patterns else None
        return huggingface_hub.snapshot_download(name, repo_type="dataset", allow_patterns=allowed)
    except (OSError, ValueError) as error:
        raise UserError(
            f"{path} is no file or folder, nor a Hugging Face dataset that this machine can download "
            f"({first_line(error)})"
        ) from None
