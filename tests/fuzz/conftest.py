from tests.cli.conftest import cli
from tests.features.files.conftest import files
from tests.server.conftest import local, loop_factory

__all__ = ["cli", "files", "local", "loop_factory"]
