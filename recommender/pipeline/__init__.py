"""Where readers, maths and storage meet."""
