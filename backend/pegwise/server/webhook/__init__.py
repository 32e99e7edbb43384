"""The webhook, which tells another system of warnings and ended jobs. It is off until an admin sets it."""
