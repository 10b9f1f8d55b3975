"""The public functions: they take what users have, and return what users see."""
