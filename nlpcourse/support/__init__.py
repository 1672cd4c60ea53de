"""What the rest of the package leans on, and no lesson imports."""
