"""Flags in, report out."""
