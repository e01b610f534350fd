"""Taking the corpus text out of a finished dataset's report."""

import re

from workflows.store import edits
from workflows.store.location import Location

# All text in the page is escaped, so these tags are the template's own. The page is not made anew, since that takes
# the dictionary that the dataset was made with.
_SAMPLES = re.compile(
    rb'<p class="dropped text">[^<]*</p>|(?<=<th>)samples(?=</th>)|<section class="(?:sample|changes)".*?</section>'
    rb"|<h2>Sample tasks</h2>.*(?=</body>)",
    re.DOTALL,
)


def shows_samples(dataset: Location) -> bool:
    page = dataset / "report.html"
    return page.is_file() and bool(_SAMPLES.search(page.read_bytes()))


def remove_samples(dataset: Location) -> None:
    if shows_samples(dataset):
        edits.write_documents(dataset, {"report.html": _SAMPLES.sub(b"", (dataset / "report.html").read_bytes())})
