apiVersion: v1
kind: ServiceAccount
metadata: {name: traefik}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: traefik}
rules:
- {apiGroups: [""], resources: [services, secrets, nodes], verbs: [get, list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
- {apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list, watch]}
- {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: traefik}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: traefik}
subjects: [{kind: ServiceAccount, name: traefik, namespace: default}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: traefik}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: v1
kind: Pod
metadata: {name: traefik}
spec:
  serviceAccountName: traefik
  containers:
  - name: traefik
    image: localhost/traefik:1
    command:
    - traefik
    - --entryPoints.web.address=:8000
    - --providers.kubernetesIngress.ingressEndpoint.ip=127.0.0.1
    - --providers.providersThrottleDuration=10ms
    - --global.checkNewVersion=false
    - --global.sendAnonymousUsage=false
    ports: [{containerPort: 8000, hostPort: 8000}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: traefik
  rules:
  - host: web.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
# It has the default account, and so not the role.
apiVersion: v1
kind: Pod
metadata: {name: stranger}
spec:
  containers: [{name: app, image: "localhost/tools:1", command: [sleep, "9999"]}]
