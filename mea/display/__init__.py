"""An answer outside the chat: as HTML for a notebook, as PNG files, and as a data frame."""
