"""The wording that several commands' reports share. It computes nothing."""
