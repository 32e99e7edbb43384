"""The seam skill: a wrist camera and force, for the last millimetres."""
