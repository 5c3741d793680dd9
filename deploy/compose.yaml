# Two replicas behind nginx, at http://localhost:8080/lab/
#   docker compose -f deploy/compose.yaml up --build
name: descent-lab

x-replica: &replica
  build: ..
  environment:
    STREAMLIT_SERVER_BASE_URL_PATH: lab
    DESCENT_LAB_MAX_UPLOAD_MB: ${DESCENT_LAB_MAX_UPLOAD_MB:-200}
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  lab1: *replica
  lab2: *replica
  nginx:
    image: nginx:stable-alpine
    ports: ["${LISTEN:-127.0.0.1:8080}:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    # nginx looks the replicas up once, as it starts, so it restarts when they are replaced.
    depends_on:
      lab1: { condition: service_healthy, restart: true }
      lab2: { condition: service_healthy, restart: true }
    restart: unless-stopped
