"""Who may call what: accounts, sessions, tokens and roles, and the audit log of what they did."""
