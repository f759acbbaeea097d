"""What is written to disk outside the registry: manifests, weights and exports, and how to write them safely."""
