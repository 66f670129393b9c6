"""Guards: rules that are enforced before a tool runs."""
