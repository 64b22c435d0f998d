"""The experiments of the MOC paper. `published.csv` holds the means of its tables 1, 2 and 9 to 24, and of its text."""
