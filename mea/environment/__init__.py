"""What the benchmark and the trainer share: items, episodes, rewards and the paper's suite."""
