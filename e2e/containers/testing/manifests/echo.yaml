# Two pods that answer with their names, over TCP and UDP.
apiVersion: v1
kind: Pod
metadata: {name: one, labels: {app: echo}}
spec:
  containers:
  - name: app
    image: localhost/tools:1
    command:
    - sh
    - -c
    - socat UDP-RECVFROM:7,fork SYSTEM:'read line; hostname' & exec socat TCP-LISTEN:7,fork EXEC:hostname
    readinessProbe: {tcpSocket: {port: 7}, periodSeconds: 1, timeoutSeconds: 30}
    ports: [{containerPort: 7, hostPort: 7007}, {containerPort: 7, hostPort: 7007, protocol: UDP}]
---
apiVersion: v1
kind: Pod
metadata: {name: two, labels: {app: echo}}
spec:
  containers:
  - name: app
    image: localhost/tools:1
    command:
    - sh
    - -c
    - socat UDP-RECVFROM:7,fork SYSTEM:'read line; hostname' & exec socat TCP-LISTEN:7,fork EXEC:hostname
    readinessProbe: {tcpSocket: {port: 7}, periodSeconds: 1, timeoutSeconds: 30}
    ports: [{containerPort: 7, hostPort: 7008}]
---
apiVersion: v1
kind: Service
metadata: {name: echo}
spec: {type: NodePort, selector: {app: echo}, ports: [{port: 70, targetPort: 7, nodePort: 30007, protocol: UDP}]}
---
apiVersion: v1
kind: Service
metadata: {name: sticky}
spec: {sessionAffinity: ClientIP, selector: {app: echo}, ports: [{port: 70, targetPort: 7}]}
---
apiVersion: v1
kind: Service
metadata: {name: late}
spec: {type: LoadBalancer, selector: {app: echo}, ports: [{port: 7007, targetPort: 7}]}
