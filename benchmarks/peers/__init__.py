"""What users would script with other tools."""
