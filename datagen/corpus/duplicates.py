import numpy as np
import pyarrow as pa


def later_copies(keys: pa.Table) -> pa.Table:
    """The rows whose `passage_id` already stands in an earlier row."""
    numbered = pa.table({"passage_id": keys["passage_id"], "number": np.arange(len(keys))})
    first = numbered.group_by("passage_id", use_threads=False).aggregate([("number", "min")])["number_min"]
    is_copy = np.ones(len(keys), dtype=bool)
    is_copy[first.to_numpy()] = False
    return keys.filter(is_copy)
