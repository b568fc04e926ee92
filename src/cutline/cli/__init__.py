"""The command line: options in, results and exit codes out."""

import gc
import sys

BAD_INPUT = 2


def main() -> None:
    # Most of a short run is imports, which make many objects and no garbage.
    gc.set_threshold(200_000)
    from cutline.cli.commands import app
    from cutline.cli.streams import remark
    from cutline.errors import InputError

    try:
        app(prog_name="cutline")
    except InputError as error:
        remark("Error", str(error))
        sys.exit(BAD_INPUT)
    finally:
        # Spares the interpreter a last search for garbage as it exits.
        gc.freeze()
