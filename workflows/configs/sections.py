"""The sections that the commands' options are made of. A function takes the class that it needs."""

from datagen.corpus.config import CorpusConfig
from datagen.options import Options, Seeded
from datagen.personal.config import PersonalConfig
from datagen.tasks.config import TaskConfig
from mdlm.coconut.config import CurriculumConfig
from mdlm.training.config import MethodConfig, MixtureConfig
from workflows.configs.data import DecontaminationOptions, TaskOptions
from workflows.configs.inference import MeasureOptions, OrderOptions, ThoughtOptions
from workflows.configs.shared import ModelOptions, OutputOptions, WorkerOptions, names_of
from workflows.configs.sweeps import CoconutSweep, DecodingSweep, TrainingSweep
from workflows.configs.training import FineTuneOptions, MaskingOptions

# An option is in the first section that has it.
SECTIONS: dict[str, tuple[type[Options], ...]] = {
    "model": (ModelOptions,),
    "runtime": (WorkerOptions, OutputOptions, Seeded),
    "scoring": (MeasureOptions,),
    "corpus": (CorpusConfig, PersonalConfig, DecontaminationOptions),
    "tasks": (TaskConfig, TaskOptions),
    "training": (FineTuneOptions, MixtureConfig, MethodConfig),
    "masked models": (MaskingOptions, OrderOptions),
    "Coconut": (CurriculumConfig, ThoughtOptions),
    "other": (TrainingSweep, DecodingSweep, CoconutSweep),
}
_SECTION_OF = {name: title for title in reversed(SECTIONS) for each in SECTIONS[title] for name in names_of(each)}


def section_of(name: str) -> str:
    return _SECTION_OF.get(name, "other")
