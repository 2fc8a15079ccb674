"""The commands that fit, measure and calibrate a decider."""
