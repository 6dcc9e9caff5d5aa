"""What finds the faces in a photo."""
