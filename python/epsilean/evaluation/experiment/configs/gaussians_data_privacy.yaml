# A Gaussian mixture over 100 large clients. One row is protected.
# The values are those of Scott, Lampert and Saulpic (ICML 2025).
dataset: GaussianMixtureUniform
num_train_clients: 100
samples_per_client: 1000
samples_per_mixture_server: 20
num_uniform_server: 100
datapoint_privacy: true

initialization_algorithm: FederatedClusterInitExact
# Round 1: the subspace
outer_product_epsilon: 1
outer_product_clipping_bound: 11
# Round 2: weights for the server's rows
weighting_epsilon: 1
weighting_clipping_bound: 1
minimum_server_point_weight: 5
# Round 3: lifting
center_init_gaussian_epsilon: 1
center_init_clipping_bound: 11
center_init_epsilon_split: 0.5
center_init_laplace_clipping_bound: 1

clustering_algorithm: FederatedLloyds
fedlloyds_num_iterations: 1
fedlloyds_epsilon: 1
fedlloyds_epsilon_split: 0.5
fedlloyds_clipping_bound: 11
fedlloyds_laplace_clipping_bound: 1
