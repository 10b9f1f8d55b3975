"""One module per tool. Each turns the tool's export into the plain table of `answers`."""
