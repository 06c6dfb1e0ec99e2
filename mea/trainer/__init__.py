"""Fine-tuning the Proposer and the Actor with GRPO."""
