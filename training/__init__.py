"""PyTorch scripts that rebuild the bundled networks. They are not installed."""
