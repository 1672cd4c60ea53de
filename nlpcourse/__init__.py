"""What the lessons import (corpora, plots, widgets, the training loop), and the command line."""
