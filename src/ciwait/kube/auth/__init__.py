"""From a kubeconfig and flags to a connection: the cluster, the user and their credentials."""
