"""`pegwise bench faults`: a whole plant as plain processes, faults at random moments, and an audit."""
