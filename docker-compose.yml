services:
  workbench:
    build: .
    ports:
      - "127.0.0.1:${PORT:-8000}:${PORT:-8000}"
    environment:
      PORT: ${PORT:-8000}
      # Without one, a token is made up at each start and printed in the log.
      WORKBENCH_TOKEN: ${WORKBENCH_TOKEN:-}
    volumes:
      - workspace:/workspace
    init: true
    restart: unless-stopped

volumes:
  workspace:
