"""The data sets of the FedDP-KMeans paper, split into clients and public server rows."""
