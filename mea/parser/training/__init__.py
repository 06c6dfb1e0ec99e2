"""Training the parser's adapter and heads on the questions in the repository."""
