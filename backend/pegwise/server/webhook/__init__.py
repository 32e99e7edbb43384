"""The webhook, which tells another system of each job that ends. It is off until an admin sets it."""
