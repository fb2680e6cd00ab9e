apiVersion: 1
datasources:
  - name: Plant
    uid: plant
    type: postgres
    url: postgres:5432
    user: plant
    isDefault: true
    jsonData:
      database: plant
      sslmode: disable
    secureJsonData:
      password: $DATABASE_PASSWORD
