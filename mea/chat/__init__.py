"""The chat page, the HTTP API and saved answers, alone or inside a host app."""
