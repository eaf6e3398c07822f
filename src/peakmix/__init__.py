"""Find the peaks in counts and cycles by fitting finite mixtures."""
