"""The accuracies of Gao, Yamasaki and Iwata, for Llama-3-ELYZA-JP-8B with LoRA, trained on their own corpora."""

from collections.abc import Sequence

from datagen.benchmarks.catalog import DOMAINS

# The base, m=0 and their best m at 0 shots, and then the same at 2. A domain's own row is their mean over its sets.
_ACCURACIES = {
    "cma_basics": (0.342, 0.237, 0.316, 0.421, 0.211, 0.316),
    "fp2": (0.248, 0.257, 0.253, 0.248, 0.183, 0.259),
    "security_sales_1": (0.351, 0.404, 0.456, 0.404, 0.404, 0.491),
    "cpa_audit": (0.173, 0.163, 0.176, 0.173, 0.188, 0.181),
    "chabsa": (0.914, 0.796, 0.886, 0.924, 0.840, 0.912),
    "finance": (0.406, 0.371, 0.417, 0.434, 0.365, 0.432),
    "medmcqa": (0.364, 0.329, 0.370, 0.235, 0.328, 0.305),
    "usmleqa": (0.375, 0.352, 0.386, 0.331, 0.268, 0.334),
    "medqa": (0.320, 0.303, 0.332, 0.278, 0.267, 0.284),
    "mmlu_medical": (0.481, 0.445, 0.476, 0.463, 0.436, 0.454),
    "jmmlu_medical": (0.477, 0.468, 0.494, 0.455, 0.435, 0.447),
    "igakuqa": (0.433, 0.389, 0.419, 0.331, 0.368, 0.355),
    "pubmedqa": (0.647, 0.597, 0.690, 0.488, 0.662, 0.628),
    "medical": (0.442, 0.412, 0.452, 0.369, 0.395, 0.401),
}
_BEST_M = {("finance", 0): 0.4, ("finance", 2): 0.4, ("medical", 0): 0.8, ("medical", 2): 0.9}
LABEL = "published"


def accuracies(sets: Sequence[str], shots: int | None) -> dict[str, float]:
    """By the label of their setting. `sets` is one benchmark, or those of a mean, which must be a whole domain."""
    for (domain, count), best in _BEST_M.items():
        members = set(DOMAINS[domain])
        if count == shots and (set(sets) == members or (len(sets) == 1 and sets[0] in members)):
            figures = _ACCURACIES[sets[0] if len(sets) == 1 else domain]
            labels = (f"{LABEL}: {each}" for each in ("base", "m=0", f"m={best}"))
            return dict(zip(labels, figures[3:] if shots else figures[:3], strict=True))
    return {}
