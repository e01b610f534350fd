from dataclasses import dataclass

from datagen.options import Options, option


@dataclass(frozen=True, kw_only=True)
class PersonalConfig(Options):
    mask_personal: bool = option(False, help="replace names, addresses, phone and other numbers with placeholders")


def private_options(config: Options) -> tuple[str, ...]:
    """Those that are not stored: a path may hold a name, and runs are not compared by their paths."""
    always = ("exclude",)  # which may name a person who has withdrawn
    return ("paths", "corpus", "personal_list", *always) if getattr(config, "mask_personal", False) else always
