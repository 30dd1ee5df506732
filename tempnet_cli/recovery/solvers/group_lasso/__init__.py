"""Non-negative group lasso, by dual ascent."""
