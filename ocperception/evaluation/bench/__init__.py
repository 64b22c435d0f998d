"""What perception costs: a step, a batch of envs, memory and start-up."""
