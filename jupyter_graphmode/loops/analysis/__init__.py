"""Facts about a typed graph, which stays as it is. Imports only the layers below `loops`."""
