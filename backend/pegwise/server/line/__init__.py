"""The line calls the skill: one request a piece, over HTTP or OPC UA."""
