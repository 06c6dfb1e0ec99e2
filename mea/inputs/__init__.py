"""The data that people ask about, and each input as a `Case`: parts that can be masked."""
