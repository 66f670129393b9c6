"""What each host loads of rule files, as seen in its requests to the model."""
