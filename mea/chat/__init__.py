"""The Chainlit chat and the server round it."""
