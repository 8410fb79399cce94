# The one address that clients know.
apiVersion: v1
kind: Service
metadata:
  name: ferry-negotiator
spec:
  selector:
    app.kubernetes.io/name: ferry
    app.kubernetes.io/component: negotiator
  ports:
    - { name: rpc, port: 7341, targetPort: rpc }
    - { name: flight, port: 7072, targetPort: flight }
    - { name: postgres, port: 5432, targetPort: postgres }
---
# Headless, so that its name gives the address of every executor, of whatever source.
apiVersion: v1
kind: Service
metadata:
  name: ferry-executor
spec:
  clusterIP: None
  # An executor is unready while its database is down. Negotiators must still know it, and whose its tables are.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: ferry
    app.kubernetes.io/component: executor
  ports:
    - { name: rpc, port: 7340, targetPort: rpc }
    - { name: flight, port: 7071, targetPort: flight }
