# Stack Overflow posts tagged github or pdf, with users as clients. One whole client is protected.
# The values are those of Scott, Lampert and Saulpic (ICML 2025).
dataset: stackoverflow
topics_list: gith-pdf
samples_per_mixture_server: 10
num_uniform_server: 1000
datapoint_privacy: false

initialization_algorithm: FederatedClusterInit
# Round 1: the subspace
outer_product_epsilon: 1
outer_product_clipping_bound: 5
# Round 2: weights for the server's rows
weighting_epsilon: 1
weighting_clipping_bound: 10
minimum_server_point_weight: 5
# Round 3: lifting
center_init_gaussian_epsilon: 1
center_init_clipping_bound: 1.8
center_init_contributed_components_epsilon: 0.2
center_init_contributed_components_clipping_bound: 6

clustering_algorithm: FederatedLloyds
fedlloyds_num_iterations: 0
fedlloyds_epsilon: 1
fedlloyds_epsilon_split: 0.5
fedlloyds_clipping_bound: 5
fedlloyds_laplace_clipping_bound: 10
