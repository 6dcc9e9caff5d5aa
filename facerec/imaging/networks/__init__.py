"""Pretrained networks, as descriptors and detectors. Each loads when a face first needs it."""
