"""Charts: `kinds` describes them as data, and only `draw` knows Matplotlib."""
