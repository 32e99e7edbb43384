"""Real cells: adding one, its set-up, and which of its recipes that set-up still bears out."""
