"""An instructor's course: its folder, its gradebook, and the way from submissions to grades."""
