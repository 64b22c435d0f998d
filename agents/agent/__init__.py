"""What every trained agent is: its interface, the env that it was trained for, and its folder."""
