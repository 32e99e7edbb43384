"""What every cell shares: device interfaces, force control, the guard and recording."""
