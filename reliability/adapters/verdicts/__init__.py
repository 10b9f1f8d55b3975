"""Finds the verdict in a judge's reply, or finds that there is none."""
