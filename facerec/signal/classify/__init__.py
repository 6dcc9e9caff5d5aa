"""The signal classifier, its baselines and its experiments."""
