"""Archives, tables and folders, and the writer that never leaves half a file."""
