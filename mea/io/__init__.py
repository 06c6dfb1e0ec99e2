"""Reading users' tables, pictures and model files."""
