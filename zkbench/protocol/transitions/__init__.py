"""The rule for each type of entry. `machine.apply` has checked the signer before it calls one."""
