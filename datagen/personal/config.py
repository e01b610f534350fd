from dataclasses import dataclass

from datagen.options import Options, option

LEVELS = {None: "the default masking", True: "--mask-personal", False: "--no-mask-personal"}


@dataclass(frozen=True, kw_only=True)
class PersonalConfig(Options):
    mask_personal: bool | None = option(
        None, help="also mask what only may be personal data, or with --no- nothing (default: mask what surely is)"
    )


def private_options(config: Options) -> tuple[str, ...]:
    """Those that are not stored: a path may hold a name, and runs are not compared by their paths."""
    level = getattr(config, "mask_personal", None)
    paths = getattr(config, "paths", None) or getattr(config, "corpus", ())
    if level is None and paths:
        from datagen.personal.sure import is_in_a_path  # not at the top, so that --help stays quick

        # Beside a table whose columns are named, a file may be called after one of its people.
        level = (len(paths) > 1 and getattr(config, "text_field", "text") != "text") or any(map(is_in_a_path, paths))
    always = ("exclude",)  # which may name a person who has withdrawn
    return ("paths", "corpus", "personal_list", *always) if level else always
