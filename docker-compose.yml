x-cluster: &cluster
  profiles: [cluster]
  build:
    context: .
    args:
      EXTRAS: cluster
  # Whoever reaches Dask can run code on it, so it has a network of its own and no published port.
  networks: [cluster]
  volumes:
    - ${LOGS:-./logs}:/logs:ro
  healthcheck:
    disable: true
  init: true

