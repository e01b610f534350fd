"""The kinds of output folder, and the names of the files in each."""

RUN, MANIFEST, WORK = "run.json", "manifest.json", "_work"
LEDGER = ".anaume-documents.json"  # the digests of a folder's reports and cards
INDEX = ".index"  # of a dataset's passages; hidden, so that `datasets` takes it for no data
TUNE = "tune"  # a sweep as an experiment of Ray Tune
HELD_OUT = "tasks"  # the folder of predictions for a dataset's own rows
DECODED = "decoded"  # and for what a masked model wrote
REASONED = "reasoned"  # and for the replies to problems
QUIZ, CEILING = "quiz", "ceiling"  # the corpus quiz, and the base's answers to it with the passage in view
FREE, FREE_REST = "free", "free-rest"  # answers to held-back questions on the trials' passages, and on the others
GENERAL = "general"  # losses on general text
FINAL = "final"  # begins the name of the trial that trains on every passage, and is a key of its setting
SHEET = "quiz.xlsx"  # no result below, since users edit it; the report replaces one that is untouched
PASSAGES = "passages.parquet"  # those that a sweep's trials train on, or that an adapter met
MEAN = "mean"  # stands where a benchmark's name would
CHECKPOINT = r"step-\d+-[0-9a-f]+\.safetensors"

_PART = r"part-[\d-]+\.parquet"
_DATASET = rf"((train|validation|test|passages)/{_PART}|scans/[0-9a-f]+\.json|README\.md|report\.html)"
_MODEL = (
    r"model[\w.-]*\.safetensors(\.index\.json)?|(generation_|tokenizer_)?config\.json|tokenizer\.(json|model)"
    r"|(additional_chat_templates/)?\w+\.jinja|(special_tokens_map|added_tokens|vocab)\.json|(merges|vocab)\.txt"
    r"|(modeling|configuration|tokenization|generation)_\w+\.py|[\w.]+\.model"
)
_ADAPTER = (
    r"adapter_config\.json|adapter_model\.safetensors|steps\.json|passages\.parquet"
    r"|(next_sentence|coconut)\.safetensors"
)
_PLANNER = r"planner\.safetensors|steps\.json"
_LOGS = r"tensorboard/events\.out\.tfevents\.\d+"
_ORDERS = r"orders\.(csv|tex)|summary\.json|report\.html"
_SCORES = rf"predictions/[^/]+/[^/]+/{_PART}|(summary|best)\.json|report\.html|benchmarks\.(csv|md)"
EXPERIMENT = (
    r"(round-\d+/)?((experiment_state|search_gen_state|searcher-state)-[\d_-]+\.(json|pkl)|(tuner|trainable)\.pkl"
    r"|\.validate_storage_marker|[^/]+/((params|result|error)\.(json|pkl|txt)|events\.out\.tfevents\..*))"
)
_BOOKKEEPING = rf"run\.json|manifest\.json|\.anaume-documents\.json|{WORK}/.*|\.index/.*"
# The results of each kind of folder. With the bookkeeping, they are all that --overwrite may delete.
RESULTS = {
    "tasks": _DATASET,
    "problems": _DATASET,
    "rankings": _DATASET,
    "adapter": _ADAPTER,
    "model": rf"{_ADAPTER}|{_MODEL}",
    "planner": _PLANNER,
    "decoding": rf"{_SCORES}|{_ORDERS}",
    "decode-sweep": rf"{_SCORES}|{_ORDERS}|passages\.parquet|adapters/[^/]+/({_ADAPTER}|{_MODEL})"
    rf"|rankings/[^/]+/{_DATASET}|planners/[^/]+/({_PLANNER})",
    "reasoning": _SCORES,
    "reasoning-sweep": rf"{_SCORES}|adapters/[^/]+/({_ADAPTER}|{_MODEL})",
    "comparison": rf"{_ORDERS}|best\.json|benchmarks\.(csv|md)",
    "export": r"(train|validation)/part-\d+\.(parquet|jsonl)|README\.md|coconut\.safetensors|passages\.parquet"
    rf"|{_MODEL}|\w*processor_config\.json|model\.gguf|Modelfile",
    "evaluation": _SCORES,
    "sweep": rf"{_SCORES}|passages\.parquet|adapters/[^/]+/({_ADAPTER})",
}
_PARTIAL = r"(.*/)?\..*\.[0-9a-f]{32}\.partial"
NESTED = r"(tasks/|(adapters|rankings|planners)/[^/]+/)?"  # the runs within a sweep
NOT_RESULTS = rf"{NESTED}({_BOOKKEEPING}|{_LOGS})|tasks/{_DATASET}|{TUNE}/({EXPERIMENT})|{_PARTIAL}"

# Those whose files other runs read. Their manifest has a digest of each.
PRODUCTS = ("tasks", "problems", "rankings", "adapter", "model", "planner", "export")


def predictions_of(benchmark: str, shots: int, open_book: bool = False) -> str:
    """The folder of predictions for a benchmark."""
    return f"{benchmark}-{shots}shot-open" if open_book else f"{benchmark}-{shots}shot"


def through_ask(predictions: str) -> str:
    """The folder of predictions for the same free questions, answered from the documents."""
    return f"{predictions}-ask"
