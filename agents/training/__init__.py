"""What the training of every algorithm shares: `train_agent`, and the job that it hands to a trainer."""
