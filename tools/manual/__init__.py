"""The manual page and the shell completions, made from what the binary says of itself."""
