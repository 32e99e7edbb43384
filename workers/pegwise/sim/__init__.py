"""The MuJoCo cell."""
