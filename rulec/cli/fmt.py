import sys

import click

from rulec.cli.options import json_option
from rulec.cli.output import Exit, deliver, deliver_json
from rulec.data.text_files import unicode_text
from rulec.emit.formatting import format_files, format_rules
from rulec.messages import notice


@click.command("fmt")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file would change.")
@json_option
def command(paths: tuple[str, ...], check: bool, as_json: bool) -> None:
    """Lay out rule files in place, keeping their comments.

    Nothing is written unless it reads back as the same model. A lone - reads standard input and
    writes standard output.

    \b
    Examples:
      rulec fmt loans.rules
      rulec fmt --check rules/*.rules
    """
    if paths == ("-",):
        text = unicode_text(sys.stdin.buffer.read(), "<stdin>")
        laid_out = format_rules(text, "<stdin>")
        if not check:
            deliver(laid_out)
            return
        changed = ["-"] if laid_out != text else []
    else:
        changed = format_files(paths, write=not check)
    if as_json:
        deliver_json({"changed": changed, "written": not check})
    else:
        for path in changed:
            notice(f"The file {path} needs `rulec fmt`." if check else f"Laid out {path}.")
    sys.exit(Exit.FINDING if check and changed else Exit.FINE)
