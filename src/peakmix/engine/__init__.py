"""The likelihood and its maximisation, for many samples and starts at once."""
