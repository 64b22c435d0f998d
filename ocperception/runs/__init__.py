"""What a resumable run needs: its folder, lock, checkpoints and own random state."""
