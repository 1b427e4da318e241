"""What a model's owner or an attestor does, and the receipts that they keep."""
