"""Pure functions for periods, scores and the fold. Nothing here does I/O."""
