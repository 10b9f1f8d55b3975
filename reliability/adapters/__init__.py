"""Raw labels in, `Ratings` on one scale out, with every label accounted for."""
