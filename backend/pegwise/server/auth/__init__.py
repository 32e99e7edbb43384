"""Who may call what: sign-in links, sessions, tokens, and the gate in front of every route."""
