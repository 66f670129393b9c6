"""What a guard matches, and which guard a rule suggests."""
