"""Ranking of unbought terms, and its evaluation. No database and no files."""
