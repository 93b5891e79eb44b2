"""The command line."""

from cyclopts import App

from laurels.cli.serve import serve


def main() -> int:
    app = App(name="laurels")
    app.command(serve)
    app()
    return 0
