"""`train-games`: the small bundles that are shipped, each with the commands that make it again."""
