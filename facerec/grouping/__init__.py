"""Sort the faces of unlabelled photos by person."""

from facerec.grouping.files import save_grouping
from facerec.grouping.sorting import MAX_FACES, GroupedFace, Grouping, group_faces

__all__ = ["MAX_FACES", "GroupedFace", "Grouping", "group_faces", "save_grouping"]
