"""One HTML file that needs no network and runs no script."""

from pathlib import Path
from typing import Any

import jinja2

from workflows.terminal import escaped

_HERE = Path(__file__).parent


def fill(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE.parent]),  # a page may also lie beside its own code
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return escaped(environment.get_template(template).render(**values))
