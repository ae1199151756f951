# An HTTPS server, which is a validating webhook and an extension server. It needs the Secret `policy`.
apiVersion: v1
kind: ConfigMap
metadata: {name: policy}
data:
  serve: |
    read -r method path version
    while read -r name value && [ -n "$value" ]; do
      [ "$name" != Content-Length: ] || length=${value%?}
    done
    case $path in
    /validate*)
      body=$(head -c "$length" | jq -c '{apiVersion, kind, response: (.request |
        {uid, allowed: (.name != "forbidden"), status: {message: "\(env.HOSTNAME) forbids \(.name)"}})}') ;;
    *)
      body='{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "example.test/v1", "resources": []}' ;;
    esac
    printf 'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s' \
      "${#body}" "$body"
---
apiVersion: v1
kind: Pod
metadata: {name: policy, labels: {app: policy}}
spec:
  volumes: [{name: script, configMap: {name: policy}}, {name: tls, secret: {secretName: policy}}]
  containers:
  - name: server
    image: localhost/tools:1
    command: [socat, "OPENSSL-LISTEN:8443,fork,verify=0,cert=/tls/tls.crt,key=/tls/tls.key", "EXEC:sh /script/serve"]
    env: [{name: HOSTNAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
    volumeMounts: [{name: script, mountPath: /script}, {name: tls, mountPath: /tls}]
    readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1, timeoutSeconds: 30}
---
apiVersion: v1
kind: Service
metadata: {name: policy}
spec: {selector: {app: policy}, ports: [{port: 443, targetPort: 8443}]}
