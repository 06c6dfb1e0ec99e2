"""The Agent, its conversations, and the roles that a language model plays in them."""
