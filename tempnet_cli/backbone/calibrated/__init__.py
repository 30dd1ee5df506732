"""The calibrated null model: encounters, intervals, fitted activities and an effective number of tests."""
