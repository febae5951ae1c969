"""Models that take more than growing and pruning one tree: forests, C5.0's additions, and distillation."""
