"""Playing episodes, and what is measured along them."""
