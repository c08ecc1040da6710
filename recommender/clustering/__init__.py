"""Co-visit graphs and their blockmodels. No database and no files."""
