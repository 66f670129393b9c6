"""Finding the memories that name code which is gone."""
