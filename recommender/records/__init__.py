"""What the client returns: frozen records, most of them rows of a view. No numeric imports."""
