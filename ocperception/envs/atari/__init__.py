"""Getting frames, RAM and settings from ALE."""
