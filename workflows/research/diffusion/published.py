"""The accuracies of Asano, Kozuno, Saito and Baba, for LLaDA-8B-Base with a LoRA adapter for each set."""

FIXED_LENGTHS = {"gsm8k": 256, "math": 512, "aqua": 256, "strategyqa": 128}
_TRUE_LENGTH = {
    "random": (0.330, 0.195, 0.520, 0.533),
    "ar": (0.595, 0.365, 0.590, 0.733),
    "inverse-ar": (0.365, 0.160, 0.295, 0.635),
    "top-prob": (0.555, 0.215, 0.465, 0.655),
    "margin": (0.605, 0.180, 0.540, 0.685),
    "gt-prob": (0.770, 0.200, 0.495, 0.660),
    "gt-margin": (0.900, 0.460, 0.605, 0.795),
}
_FIXED_LENGTH = {
    "random": (0.200, 0.135, 0.525, 0.415),
    "ar": (0.505, 0.267, 0.525, 0.635),
    "inverse-ar": (0.266, 0.067, 0.467, 0.635),
    "top-prob": (0.600, 0.235, 0.555, 0.635),
    "margin": (0.605, 0.180, 0.540, 0.685),  # the same as above in the paper, perhaps by mistake
    "gt-prob": (0.630, 0.367, 0.505, 0.505),
    "gt-margin": (0.845, 0.415, 0.585, 0.840),
}


def accuracy(dataset: str, length: int, order: str) -> float | None:
    if dataset not in FIXED_LENGTHS or length not in (0, FIXED_LENGTHS[dataset]) or order not in _TRUE_LENGTH:
        return None
    return (_FIXED_LENGTH if length else _TRUE_LENGTH)[order][list(FIXED_LENGTHS).index(dataset)]
