"""From an image to its faces: load, detect, align, describe."""
