"""Find, check and run pretrained networks. Each loads when a face first needs it."""
