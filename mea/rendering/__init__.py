"""The wording and the drawing that operations share. Every figure comes from a finding."""
