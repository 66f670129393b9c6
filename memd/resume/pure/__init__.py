"""What a record keeps, when it is wanted, and its wording."""
