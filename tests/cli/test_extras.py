"""A command whose extra is missing ends with the line that installs it."""

import json

from support import run_python

from ocperception.cli.commands import COMMANDS

PROGRAM = """
import contextlib, io, json, sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
from ocperception.cli import main
from ocperception.cli.commands import COMMANDS
errors = {}
for line in ["--help", *(f"{name} --help" for name in COMMANDS)]:
    with contextlib.redirect_stderr(io.StringIO()) as error, contextlib.redirect_stdout(io.StringIO()):
        with contextlib.suppress(SystemExit):
            main(line.split())
    errors[line.removesuffix(" --help")] = error.getvalue()
print(json.dumps(errors))
"""


def test_on_a_plain_install():
    missing = "tyro torch scipy sklearn PIL pydantic tqdm filelock matplotlib av natsort stable_baselines3"
    errors = json.loads(run_python("-c", PROGRAM, missing).stdout)
    assert errors.pop("--help").endswith('pip install "ocperception[agents]"\n')
    for name, command in COMMANDS.items():
        assert (
            errors[name] == f'error: ocperception {name} needs tyro. Run: pip install "ocperception[{command.extra}]"\n'
        )
