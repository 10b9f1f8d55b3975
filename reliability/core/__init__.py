"""The data model that every other layer shares."""
