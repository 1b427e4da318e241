"""From a ledger's leaves to boards and a verdict, with no database, prover or network."""
