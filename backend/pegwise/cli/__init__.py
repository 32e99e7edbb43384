"""The `pegwise` command."""
