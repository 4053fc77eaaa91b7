services:
  workbench:
    build:
      context: .
      args:
        EXTRAS: ${EXTRAS-neural,pm4py}
    ports:
      - "127.0.0.1:${PORT:-8000}:${PORT:-8000}"
    environment:
      PORT: ${PORT:-8000}
      # Without one, a token is made up at each start and printed in the log.
      WORKBENCH_TOKEN: ${WORKBENCH_TOKEN:-}
      WORKBENCH_ALLOW_HOST: ${WORKBENCH_ALLOW_HOST:-localhost}
      WORKBENCH_PLUGINS: /plugins
    volumes:
      - workspace:/workspace
      - ${PLUGINS:-./my-plugins}:/plugins:ro
    init: true
    restart: unless-stopped

volumes:
  workspace:
