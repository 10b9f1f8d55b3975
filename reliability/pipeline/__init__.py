"""What every command goes through, from its sources to a result that shows itself."""
