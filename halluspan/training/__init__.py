"""What the stages share: data folders, folds and metrics."""
