# Employees of non-profits in the 2018 US census survey, with states as clients. One row is
# protected. The values are those of Scott, Lampert and Saulpic (ICML 2025).
dataset: folktables
filter_label: 2
samples_per_mixture_server: 10
num_uniform_server: 1000
datapoint_privacy: true

initialization_algorithm: FederatedClusterInitExact
# Round 1: the subspace
outer_product_epsilon: 1
outer_product_clipping_bound: 2.65
# Round 2: weights for the server's rows
weighting_epsilon: 1
weighting_clipping_bound: 1
minimum_server_point_weight: 5
# Round 3: lifting
center_init_gaussian_epsilon: 1
center_init_clipping_bound: 2.65
center_init_epsilon_split: 0.5
center_init_laplace_clipping_bound: 1

clustering_algorithm: FederatedLloyds
fedlloyds_num_iterations: 1
fedlloyds_epsilon: 1
fedlloyds_epsilon_split: 0.5
fedlloyds_clipping_bound: 2.65
fedlloyds_laplace_clipping_bound: 1
