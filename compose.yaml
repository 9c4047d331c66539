# Two nodes, for a proxy on this host that terminates TLS. See docs/operating.md.
name: countermand

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *confined
  build: .
  read_only: true
  tmpfs: [/tmp]
  # Longer than the draining and the two graces that follow it.
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  environment:
    COUNTERMAND_DATABASE_URL: postgresql://countermand:${POSTGRES_PASSWORD:?}@postgres/countermand
    COUNTERMAND_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis/0
    COUNTERMAND_SECRET_KEYS: ${COUNTERMAND_SECRET_KEYS:?}
    COUNTERMAND_URL_SIGNAL: ${COUNTERMAND_URL_SIGNAL:?}
    COUNTERMAND_URL_GPS: ${COUNTERMAND_URL_GPS:?}
    # A proxy on the host reaches the nodes from the network's gateway.
    COUNTERMAND_TRUSTED_PROXIES: ${COUNTERMAND_TRUSTED_PROXIES:-172.29.84.1}
    COUNTERMAND_WORKERS: ${COUNTERMAND_WORKERS:-2}
    COUNTERMAND_DRAIN_SECONDS: 5
    COUNTERMAND_MONITOR_HOST: 0.0.0.0

services:
  node-1:
    <<: *node
    ports: ["127.0.0.1:8400:8400", "127.0.0.1:8401:8401", "127.0.0.1:9400:9400"]
    volumes: ["node-1:/data"]

  node-2:
    <<: *node
    ports: ["127.0.0.1:8410:8400", "127.0.0.1:8411:8401", "127.0.0.1:9410:9400"]
    volumes: ["node-2:/data"]

  postgres:
    <<: *confined
    image: postgres:17
    user: postgres
    shm_size: 256mb
    environment:
      POSTGRES_USER: countermand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that runs during the first set-up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countermand]
      interval: 5s
      start_period: 60s

  redis:
    <<: *confined
    image: redis:7
    user: redis
    read_only: true
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

networks:
  default:
    ipam:
      config: [{subnet: 172.29.84.0/24, gateway: 172.29.84.1}]

volumes:
  node-1:
  node-2:
  postgres:
