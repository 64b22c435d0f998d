"""The papers' experiments. `published.csv` holds the means of the MOC paper's text and tables 1, 2 and 9 to 24."""
