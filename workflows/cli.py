"""`anaume` and `python -m workflows`: words in, exit status out."""

import argparse
import difflib
import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NoReturn

from datagen.errors import BadCorpus, UserError
from datagen.options import flag
from workflows import recipes, signals
from workflows.configs import flags
from workflows.configs.commands import COMMANDS
from workflows.configs.objectives import OBJECTIVES
from workflows.configs.sweeps import Sweep, SweepCommand, kind_of
from workflows.terminal import say

_HELP_ALL = "--help-all"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        flags.refuse_secrets(message)
        raise UserError(f"{message}; see {self.prog} --help")


def parse(arguments: Sequence[str]) -> tuple[str, Any]:
    """The command's name and its checked config."""
    parser = _Parser(prog="anaume", description="Japanese text to fill-in tasks, adapters and a report.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (config, summary, usual) in COMMANDS.items():
        # No abbreviations: a flag added later would make one ambiguous and break the scripts that use it.
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        is_sweep = issubclass(config, SweepCommand)
        shown = (
            None
            if _HELP_ALL not in arguments
            else _kind_of_sweep(arguments)
            if is_sweep and name in arguments
            else config
        )
        flags.add_flags(subparser, config, recipes.presets(name), usual.split(), shown)
        every = "those of the kind of sweep that --objective, --orders or --config picks" if is_sweep else "all options"
        subparser.add_argument(_HELP_ALL, action="help", help=f"show {every}, and exit")
    known, unknown = parser.parse_known_args(arguments)
    given = vars(known)
    name = given.pop("command")
    if unknown and (listed := flags.taking_more(COMMANDS[name].config, given, unknown)):
        given[listed] = [*given.get(listed, ()), *unknown]
    elif unknown:
        _refuse_unknown(name, unknown)

    from workflows import api  # only now, so that --help is quick

    return name, api.configure(name, given)


def _kind_of_sweep(arguments: Sequence[str]) -> type[Sweep]:
    parser = _Parser(prog="anaume sweep", add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    parser.add_argument("--config")
    parser.add_argument("--objective", choices=OBJECTIVES)
    parser.add_argument("--orders", nargs="?", const="all")
    given = vars(parser.parse_known_args(arguments)[0])
    values = (recipes.read_config(given["config"]) if "config" in given else {}) | given
    return kind_of({name: values[name] for name in ("objective", "orders") if values.get(name)})


def _refuse_unknown(command: str, words: list[str]) -> NoReturn:
    flags.refuse_secrets(words)
    known = [flag(each.name) for each in fields(COMMANDS[command].config) if not each.metadata["positional"]]
    typed = next((word.partition("=")[0].lower() for word in words if word.startswith("-")), "")
    guess = "".join(f"; did you mean {each}?" for each in difflib.get_close_matches(typed, [*known, "--config"], 1))
    raise UserError(f"unrecognized arguments: {' '.join(words)}{guess or ';'} see anaume {command} {_HELP_ALL}")


def _refusal(error: BadCorpus, typed: Sequence[str], config: Any) -> str:
    """The problems, and the user's own command with the flags that it needs."""
    words, lead = list(typed), "This command goes through:"
    if not hasattr(config, "exclude"):  # train has no options for reading
        words, lead = ["tasks", *config.corpus, "--out", "DATASET"], "Make the dataset first, and give it as --data:"
    end = words.index("--") if "--" in words else len(words)
    added = []
    for name, value in error.options.items():
        if isinstance(value, list):
            # A flag adds to those that were typed, but replaces the values of a --config file.
            is_typed = any(word.partition("=")[0] == flag(name) for word in words[:end])
            known = getattr(config, name, ()) if is_typed else ()
            added += [word for each in value if each not in flags.words(known) for word in (flag(name), each)]
        else:
            added += [flag(name)] if value is True else [flag(name), value]
    if getattr(config, "mask_personal", False):  # whose messages hold no name, and a path may have one
        from datagen.personal.masking import Masker

        if any(Masker().path(each) != each for each in getattr(config, "paths", None) or config.corpus):
            return error.message("Your command goes through with these flags added:", shlex.join(added))
    return error.message(lead, shlex.join(["anaume", *words[:end], *added, *words[end:]]))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the process's own command line, or else `arguments`, which leaves signals to the caller."""
    if arguments is None:
        signals.install()
    typed = sys.argv[1:] if arguments is None else arguments
    try:
        with signals.interruptible():
            name, config = parse(typed)
            from workflows import api

            api.call(name, config)
    except BrokenPipeError:  # anaume show | head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except BadCorpus as error:
        say(f"anaume: {_refusal(error, typed, config)}")
        return 2
    except (UserError, OSError) as error:
        say("anaume: " + " ".join(str(error).splitlines()))
        return 2
    except KeyboardInterrupt:
        say(signals.INTERRUPTED)
        return 130
    return 0
