"""GelSight-type sensors: finding their markers, following them, and fitting models to them."""
