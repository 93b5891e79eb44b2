"""One suite a file: its docstring is its title, and its `measure(run)` yields the rows of its table."""
