"""The touch skill: a fixed camera and tactile flow, learned from taking parts apart."""
