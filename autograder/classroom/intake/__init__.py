"""From a platform's download to each student's current work, and when it came."""
