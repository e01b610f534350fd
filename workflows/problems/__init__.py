"""`anaume problems`: a published reasoning set, or seeded problems, as a dataset of problem rows."""

from datagen.errors import UserError
from datagen.problems.schema import TRAIN
from workflows.configs import ProblemsCommand
from workflows.problems import build
from workflows.problems import files as problem_files
from workflows.store import locks
from workflows.store.folders import read_manifest
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import ProblemsManifest
from workflows.terminal import listed, say, show


def run(config: ProblemsCommand) -> None:
    with locks.held(config.out):
        _run(config)


def _run(config: ProblemsCommand) -> None:
    if config.is_generated and config.paths:
        raise UserError(f"{config.kind} is generated, not read; leave out {config.paths[0]}")
    if not config.is_generated and not config.paths:
        raise UserError(f"{config.kind} is read from its published files; give their path, or a hub id")
    files, skipped = problem_files.find(config.paths, config.default_split)
    if config.validation_share and not any(file.split == TRAIN for file in files):
        raise UserError("--validation-share moves training rows, and no file is of the train split; leave it out")
    output = Output("problems", config, problem_files.fingerprints(files))
    output.refuse_inputs_inside(file.location for file in files)
    for path in config.paths:
        if Location.of(path).holds(output.folder):  # its parts would be read as input the next time
            raise UserError(f"--out {output.folder} lies in the input {path}; name a folder outside it")
    manifest = (
        read_manifest(output.folder, ProblemsManifest)
        if output.finished
        else build.make(config, files, skipped, output)
    )
    show(f"{output.folder}: {config.kind}; {listed(manifest.counts)}")
    if manifest.drops:
        say(f"dropped: {listed(manifest.drops)}")
    for warning in manifest.warnings:
        say(f"warning: {warning}")
