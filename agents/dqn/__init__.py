"""The Dueling DQN: its updates, its network and its replay buffer."""
