"""The experiments of the FedDP-KMeans paper. Their costs are exact, so they are not private."""
