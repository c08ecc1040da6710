"""Users' files, rows and frames, turned into clean tables."""
