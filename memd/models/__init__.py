"""Chat and embedding back ends, and the queue of jobs for a model."""
