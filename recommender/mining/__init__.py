"""Formal concepts, rules, metarules and sectors. No database and no files."""
