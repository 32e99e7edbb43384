"""Production: parts' set-ups, changeovers, the release of recipes, and tuning on production pieces."""
