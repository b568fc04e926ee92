"""The command line: options in, results and exit codes out."""

import sys


def main() -> None:
    from cutline.cli.commands import app
    from cutline.errors import InputError
    from cutline.render.text import printable

    # A label that the terminal cannot encode is spelled out, and must not lose the result.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cutline")
    except InputError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
