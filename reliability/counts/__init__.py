"""Ratings reduced to counts that add over items."""
