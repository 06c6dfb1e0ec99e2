"""`mea ask`."""

import argparse
import atexit
import gc

from mea.cli.source import open_agent
from mea.errors import MeaError

_OBJECTS_A_COLLECTION = 200_000


def add_options(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("question", nargs="?")
    what.add_argument("--repeat", metavar="FILE", help="run a saved answer's checks again")
    parser.add_argument("--image", metavar="FILE", help="a picture to ask about")
    parser.add_argument("--json", action="store_true", help="print the whole Answer as JSON")
    parser.add_argument("--save", metavar="FILE", help="keep it for an auditor, as .html or .json")


def run(options: argparse.Namespace) -> int:
    # Imports make many objects that stay. Looking for garbage among them, as they come and
    # again on the way out, would take seconds.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
    if options.repeat:
        return _repeat(options)
    agent = open_agent(options)
    answer = agent.ask(options.question, options.image)
    if options.json:
        print(answer.model_dump_json(indent=2))
    if answer.error:
        raise MeaError(answer.error)
    if not options.json:
        print(answer.text)
    if options.save:
        from mea.saved import save_answer

        save_answer(agent, answer, options.save, question=options.question, image=options.image)
    return 0


def _repeat(options: argparse.Namespace) -> int:
    from mea.saved import repeat_check

    if options.image or options.json or options.save:
        raise MeaError("--repeat takes only the options that name the model and its data.")
    repetition = repeat_check(open_agent(options), options.repeat)
    print(repetition)
    return 1 if repetition.differences else 0
