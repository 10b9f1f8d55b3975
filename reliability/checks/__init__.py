"""How the labels came to be: a file per check, and their list in `registry`."""
