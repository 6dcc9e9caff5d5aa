"""Train a general model from the labelled photos of many people."""

from facerec.recognizer.training.general import Training, train_model

__all__ = ["Training", "train_model"]
