"""Tables: a row's parts are its columns."""
