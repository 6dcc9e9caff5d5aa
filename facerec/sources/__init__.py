"""Folders, manifests, array files and published data sets, as samples with people's names."""

from facerec.sources.dataset import iter_samples, load_dataset
from facerec.sources.layout import ManifestLayout
from facerec.sources.published import sample_folder
from facerec.sources.sample import Sample

__all__ = [
    "ManifestLayout",
    "Sample",
    "iter_samples",
    "load_dataset",
    "sample_folder",
]
