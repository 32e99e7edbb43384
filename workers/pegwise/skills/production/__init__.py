"""The production cycle around the seam skill: pick, match the light, insert, verify, release."""
