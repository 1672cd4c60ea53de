"""What the lessons import (corpora, plots, widgets, the training loop), and the command line."""

import autograder  # noqa: F401  (it keeps the old import paths of both packages working)
