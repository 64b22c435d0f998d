"""Agents that are small decision trees over named concepts, and how they are distilled."""
