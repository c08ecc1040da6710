"""Keyword and placement recommendations, each with a reason that can be checked."""
