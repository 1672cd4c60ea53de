"""The course folder and its gradebook."""
