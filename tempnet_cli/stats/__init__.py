"""Log tail probabilities and multiple-testing corrections."""
