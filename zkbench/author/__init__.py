"""What an author does, and the vault that holds the key."""
