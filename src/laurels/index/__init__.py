"""What is derived from the ledger to answer reads quickly. All of it can be thrown away."""
