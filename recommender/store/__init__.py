"""All SQL. No maths."""
