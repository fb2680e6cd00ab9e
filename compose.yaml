# From a sensor to a chart: `docker compose up --build`, then log in at http://127.0.0.1:3000 as admin, password admin.
name: streamconnect

services:
  # Stands in for two ovens, which each send a reading in °F every second.
  ovens:
    image: eclipse-mosquitto:2
    init: true
    depends_on: [mosquitto]
    command:
      - sh
      - -c
      - |
        while true; do
          now=$$(date +%s)
          for oven in 1 2; do
            reading="{\"time\": $$now, \"temp_f\": $$((300 + 50 * oven + now % 60))}"
            mosquitto_pub -q 1 -L "mqtt://mosquitto:1883/ovens/oven-$$oven" -m "$$reading"
          done
          sleep 1
        done

  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    ports: ["127.0.0.1:1883:1883"]
    volumes:
      - ./docker/mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - mosquitto:/mosquitto/data

  adapter:
    build: .
    restart: unless-stopped
    init: true
    # The sinks get ten seconds to take what is queued.
    stop_grace_period: 30s
    depends_on: [mosquitto, postgres]
    command: [run, /models/ovens.ttl, --state, state]
    environment:
      MQTT_URL: mqtt://mosquitto:1883
      DATABASE_URL: postgres://plant@postgres:5432/plant
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:-example}
    volumes:
      - ./docker/models:/models:ro
      - adapter:/home/node

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: plant
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:-example}
      POSTGRES_DB: plant
    volumes:
      - postgres:/var/lib/postgresql/data

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    depends_on: [postgres]
    ports: ["127.0.0.1:3000:3000"]
    environment:
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:-example}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ovens.json
    volumes:
      - ./docker/grafana/datasource.yaml:/etc/grafana/provisioning/datasources/plant.yaml:ro
      - ./docker/grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/plant.yaml:ro
      - ./docker/grafana/ovens.json:/etc/grafana/dashboards/ovens.json:ro

volumes:
  mosquitto:
  adapter:
  postgres:
