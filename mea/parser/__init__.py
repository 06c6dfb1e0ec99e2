"""From words to a `Request`: two parsers, the conversation's state, and one validation."""
