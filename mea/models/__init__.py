"""The user's classifier and data, and an input as parts that can be masked."""
