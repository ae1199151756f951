apiVersion: v1
kind: Pod
metadata: {name: client, labels: {app: client}}
spec:
  hostname: desk
  subdomain: office
  setHostnameAsFQDN: true
  hostAliases: [{ip: 192.0.2.7, hostnames: [printer]}]
  dnsConfig: {searches: [lab.test]}
  containers: [{name: app, image: "localhost/tools:1", command: [sleep, "9999"]}]
---
apiVersion: v1
kind: Service
metadata: {name: office}
spec: {clusterIP: None, selector: {app: client}}
---
# Its pod is never ready, and has its name all the same.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      dnsPolicy: Default
      readinessGates: [{conditionType: example.test/never}]
      containers: [{name: app, image: "localhost/busybox:1", command: [sleep, "9999"]}]
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}, ports: [{name: sql, port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: ExternalName, externalName: www.corp.test}
---
apiVersion: v1
kind: Service
metadata: {name: many}
spec: {clusterIP: None}
