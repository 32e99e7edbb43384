"""The API through which workers claim jobs and hand in results."""
