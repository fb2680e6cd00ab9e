apiVersion: 1
providers:
  - name: Plant
    type: file
    options:
      path: /etc/grafana/dashboards
