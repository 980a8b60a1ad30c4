"""K-means analysts: the split method and noisy Lloyd."""
