"""Parts from CAD files: reading them, measuring the fit, and shapes to collide and to draw."""
