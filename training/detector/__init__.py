"""Train the detector: a proposer that scans a photo, and a refiner that judges what it finds."""
