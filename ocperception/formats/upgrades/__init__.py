"""What files written by earlier releases need: each module upgrades one kind as it is read."""
