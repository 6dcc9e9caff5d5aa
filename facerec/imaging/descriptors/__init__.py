"""What turns a face's crop into a vector."""
