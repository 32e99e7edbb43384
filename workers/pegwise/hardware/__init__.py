"""A real cell: UR arm, Robotiq devices, cameras and tactile sensors."""
