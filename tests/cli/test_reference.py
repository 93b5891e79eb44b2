"""The command line's reference is true."""

import re

from tests.cli.reference import PAGE, current_page


def test_the_reference_is_what_help_prints():
    assert PAGE.read_text() == current_page(), "Run `python -m tests.cli.reference`."


def test_the_examples_run(cli):
    examples = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL))
    for line in examples.replace("\\\n", "").splitlines():
        assert cli(line.removeprefix("laurels ")).out
