"""The command line: options in, results and exit statuses out."""

import gc
import shlex
import sys
from collections.abc import Mapping
from io import StringIO
from signal import SIGINT

from cutline.cli.streams import open_closed_streams, remark, write_aside
from cutline.errors import InputError, as_typed
from cutline.signals import unwinding_on_signals

DONE, NOT_MET, BAD_INPUT, FAULT, SIGNALLED = 0, 1, 2, 3, 128


def main() -> None:
    # Most of a short run is imports, which make many objects and no garbage.
    gc.set_threshold(200_000)
    open_closed_streams()
    try:
        with unwinding_on_signals(then=lambda number: sys.exit(SIGNALLED + number)):
            sys.exit(_run())
    except KeyboardInterrupt:
        sys.exit(SIGNALLED + SIGINT)
    except InputError as error:
        remark("Error", error.problem + _retry(error.retry))
        sys.exit(BAD_INPUT)
    except MemoryError:
        remark("Error", "Out of memory. Give a lower --memory-limit, so that rows go to disk.")
        sys.exit(BAD_INPUT)
    except Exception:
        import traceback

        write_aside(traceback.format_exc())
        remark("Error", "This is a fault in cutline, not a verdict on the model. Please report it.")
        sys.exit(FAULT)
    finally:
        # What a library left unwritten would otherwise fail as Python exits, with status 120.
        write_aside("")
        # Spares the interpreter a last search for garbage as it exits.
        gc.freeze()


def _retry(options: Mapping[str, object]) -> str:
    """The command that was typed, with those options in place of its own."""
    replaced = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
    words, typed = [], iter(sys.argv[1:])
    for word in typed:
        if word.partition("=")[0] not in replaced:
            words.append(word)
        elif word in replaced and not isinstance(replaced[word], bool):
            next(typed, None)
    return f" Try: {shlex.join(['cutline', *words, *as_typed(options)])}" if options else ""


def _run() -> int:
    from click import Abort, ClickException

    from cutline.cli.commands import app

    # Left to itself, Click exits with 1 for several mishaps, which here means a failed check.
    try:
        # On Windows it would also expand patterns, making a model of each file that matches.
        job = app.main(prog_name="cutline", standalone_mode=False, windows_expand_args=False)
    except ClickException as error:
        error.show(usage := StringIO())
        write_aside(usage.getvalue())
        return BAD_INPUT
    except Abort:
        return SIGNALLED + SIGINT
    except SystemExit:  # The reader of --help stopped early, or the shell asked for completions.
        return DONE
    return NOT_MET if callable(job) and not job() else DONE
