# Two servers on one PostgreSQL ledger. Set POSTGRES_PASSWORD and LAURELS_ADMIN_KEY, then: docker compose up

x-server: &server
  build: .
  environment:
    LAURELS_LEDGER: postgresql://laurels@postgres/laurels
    # Kept out of the address, so that it needs no percent-encoding.
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    LAURELS_ADMIN_KEY: ${LAURELS_ADMIN_KEY:?choose an admin key}
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  # Time to finish the requests in flight and save the index.
  stop_grace_period: 1m

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: laurels
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first, temporary server listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, laurels]
      interval: 2s
      retries: 30
    restart: unless-stopped

  one:
    <<: *server
    ports: ["127.0.0.1:8750:8750"]
    volumes: ["cache-one:/data"]

  two:
    <<: *server
    ports: ["127.0.0.1:8751:8750"]
    volumes: ["cache-two:/data"]

volumes:
  ledger:
  cache-one:
  cache-two:
