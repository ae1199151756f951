# Valid objects of the stored kinds, with the fields that manifests rarely use. A status is for the status subresource.
apiVersion: v1
kind: Pod
metadata:
  name: annotated
  annotations:
    container.apparmor.security.beta.kubernetes.io/app: localhost/strict
    container.apparmor.security.beta.kubernetes.io/setup: runtime/default
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
    container.seccomp.security.alpha.kubernetes.io/app: localhost/audit.json
    scheduler.alpha.kubernetes.io/tolerations: '[{"key": "a", "operator": "Exists"}]'
    controller.kubernetes.io/pod-deletion-cost: "5"
spec:
  schedulerName: nobody
  securityContext: {seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: RuntimeDefault}, sysctls: [{name: net.core.somaxconn, value: "1"}]}
  initContainers: [{name: setup, image: busybox}]
  containers:
  - {name: app, image: "nginx:1", securityContext: {seccompProfile: {type: Localhost, localhostProfile: audit.json}}}
status:
  phase: Running
  observedGeneration: 1
  hostIP: 10.0.0.1
  hostIPs: [{ip: 10.0.0.1}]
  podIP: 10.1.0.1
  podIPs: [{ip: 10.1.0.1}, {ip: "fd00::1"}]
  conditions: [{type: Ready, status: "True"}]
  initContainerStatuses: [{name: setup, image: busybox, imageID: a, ready: true, restartCount: 0, state: {terminated: {exitCode: 0}}}]
  containerStatuses:
  - {name: app, image: nginx, imageID: a, ready: true, restartCount: 0, state: {running: {}}, user: {linux: {uid: 1, gid: 1, supplementalGroups: [1]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: gated, labels: {app: web}}
spec:
  schedulingGates: [{name: example.com/wait}]
  restartPolicy: Never
  nodeSelector: {disk: ssd}
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  resources: {limits: {cpu: "2", memory: 1Gi}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}], matchFields: [{key: metadata.name, operator: In, values: [a]}]}]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {tier: a}}}}
  containers:
  - name: app
    image: registry.example.com:5000/team/app
    resources: {limits: {cpu: "1", hugepages-2Mi: 4Mi, example.com/gpu: "1"}, claims: [{name: gpu, request: first}]}
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
status:
  resourceClaimStatuses: [{name: gpu, resourceClaimName: gpu}]
  containerStatuses:
  - {name: app, image: app, imageID: a, ready: false, restartCount: 0, state: {terminated: {exitCode: 1}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: volumes}
template:
  metadata: {labels: {app: web}}
  spec:
    containers:
    - name: app
      image: app
      volumeMounts: [{name: projected, mountPath: /p, readOnly: true, recursiveReadOnly: IfPossible}]
      volumeDevices: [{name: scratch, devicePath: /dev/x}]
      env:
      - {name: A, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
      - {name: B, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
      lifecycle: {preStop: {sleep: {seconds: 5}}, postStart: {httpGet: {port: 80, httpHeaders: [{name: A, value: b}]}}}
      startupProbe: {grpc: {port: 9}}
    volumes:
    - name: projected
      projected:
        sources:
        - serviceAccountToken: {path: token}
        - downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: app, resource: limits.cpu}}]}
        - secret: {name: s, items: [{key: a, path: a}]}
    - name: scratch
      ephemeral: {volumeClaimTemplate: {metadata: {labels: {a: b}}, spec: {accessModes: [ReadWriteOnce], volumeMode: Block, resources: {requests: {storage: 1Gi}}}}}
    - {name: iscsi, iscsi: {targetPortal: "10.0.0.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0, initiatorName: "iqn.2001-04.com.example:me"}}
    - {name: csi, csi: {driver: csi.example.com, nodePublishSecretRef: {name: s}}}
    - {name: fc, fc: {targetWWNs: [a], lun: 1}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec:
  replicas: 0
  template:
    metadata: {labels: {app: old}}
    spec:
      os: {name: windows}
      hostNetwork: true
      dnsPolicy: None
      dnsConfig: {nameservers: [10.0.0.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
      hostAliases: [{ip: 10.0.0.2, hostnames: [db]}]
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: app, image: app, ports: [{containerPort: 80}]}]
status: {replicas: 2, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  serviceName: db
  ordinals: {start: 1}
  selector: {matchExpressions: [{key: app, operator: In, values: [db]}]}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db, volumeMounts: [{name: data, mountPath: /data}]}]}}
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
status: {replicas: 2, readyReplicas: 1, availableReplicas: 1, collisionCount: 1}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, annotations: {deprecated.daemonset.template.generation: "3"}}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      nodeSelector: {never: matches}
      hostUsers: false
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [app]}]
      tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]
      initContainers: [{name: sidecar, image: proxy, restartPolicy: Always, readinessProbe: {tcpSocket: {port: 80}}}]
      containers: [{name: agent, image: agent}]
status: {currentNumberScheduled: 1, numberMisscheduled: 0, desiredNumberScheduled: 1, numberReady: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  paused: true
  selector: {matchLabels: {app: web}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: web}, annotations: {container.apparmor.security.beta.kubernetes.io/web: unconfined}}
    spec: {containers: [{name: web, image: web, securityContext: {appArmorProfile: {type: Unconfined}}}]}
status: {replicas: 2, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: "True"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: set}}
  template: {metadata: {labels: {app: set}}, spec: {containers: [{name: web, image: web}]}}
status: {replicas: 2, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: first}
revision: 1
data: {spec: {}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  suspend: true
  managedBy: example.com/queue
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  podFailurePolicy:
    rules:
    - {action: FailIndex, onExitCodes: {containerName: work, operator: In, values: [1, 2]}}
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}
status: {succeeded: 1, completedIndexes: "0", failedIndexes: "1", failed: 2, uncountedTerminatedPods: {failed: [a]}, conditions: [{type: Suspended, status: "True"}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  suspend: true
  schedule: "0 3 * * 1-5"
  timeZone: Europe/Paris
  jobTemplate:
    metadata: {labels: {a: b}}
    spec: {completionMode: Indexed, completions: 2, template: {spec: {restartPolicy: OnFailure, containers: [{name: work, image: work}]}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: rich}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}
  maxReplicas: 5
  metrics:
  - {type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: web}, metric: {name: hits, selector: {matchLabels: {a: b}}}, target: {type: Value, value: "1"}}}
  - {type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: "1"}}}
  - {type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: "1"}}}
  - {type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 50}}}
  behavior: {scaleDown: {selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
status: {desiredReplicas: 1, currentReplicas: 1}
---
apiVersion: v1
kind: Service
metadata: {name: balanced, annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "10.0.0.0/8, 192.168.0.0/16", service.kubernetes.io/topology-mode: Auto}}
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/balancer
  allocateLoadBalancerNodePorts: false
  externalIPs: [192.0.2.1]
  ipFamilies: [IPv4]
  ipFamilyPolicy: PreferDualStack
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.2, ports: [{port: 53, protocol: UDP}]}]}}
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, clusterIPs: [None], ipFamilies: [IPv6, IPv4], ipFamilyPolicy: RequireDualStack}
---
apiVersion: v1
kind: Service
metadata: {name: alias}
spec: {type: ExternalName, externalName: db.example.com, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: exposed}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: v1
kind: Endpoints
metadata: {name: outside}
subsets:
- addresses: [{ip: 10.0.0.9, hostname: a, targetRef: {kind: Pod, name: a}}, {ip: 10.0.0.2}]
  notReadyAddresses: [{ip: "fd00::2"}]
  ports: [{name: b, port: 81}, {name: a, port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: six}
addressType: IPv6
endpoints: [{addresses: ["fd00::2"], zone: a, hints: {forZones: [{name: a}], forNodes: [{name: a}]}, conditions: {ready: true}}]
ports: [{name: a, port: 80}]
---
apiVersion: v1
kind: Secret
metadata: {name: registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: "{}"}
---
apiVersion: v1
kind: Secret
metadata: {name: login, ownerReferences: [{apiVersion: example.com/v1, kind: Absent, name: a, uid: a}]}
type: kubernetes.io/basic-auth
immutable: true
data: {username: YQ==}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: robot}
secrets: [{name: a, kind: Secret, namespace: b}]
imagePullSecrets: [{name: a}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec:
  limits:
  - {type: Container, max: {cpu: "2"}, min: {cpu: 100m}, maxLimitRequestRatio: {cpu: "2"}}
  - {type: Pod, max: {memory: 2Gi}}
  - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped}
spec:
  hard: {pods: "5", requests.cpu: "1"}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
status: {hard: {pods: "5"}, used: {pods: "1"}}
---
apiVersion: v1
kind: Event
metadata: {name: happened}
involvedObject: {kind: Pod, name: a}
reason: Started
type: Normal
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: repeated}
eventTime: "2026-01-01T00:00:00.000000Z"
series: {count: 2, lastObservedTime: "2026-01-01T00:00:00.000000Z"}
reportingController: example.com/controller
reportingInstance: one
action: Start
reason: Started
type: Normal
regarding: {kind: Pod, name: a}
---
apiVersion: v1
kind: Node
metadata:
  name: rare-node
  annotations:
    scheduler.alpha.kubernetes.io/taints: '[{"key": "a", "effect": "NoSchedule"}]'
    scheduler.alpha.kubernetes.io/preferAvoidPods: '{"preferAvoidPods": [{"podSignature": {"podController": {"kind": "ReplicaSet", "name": "a", "controller": true}}}]}'
spec: {unschedulable: true, podCIDRs: [10.9.0.0/24, "fd00:9::/64"], providerID: "cloud://a", taints: [{key: a, effect: NoExecute}]}
status:
  capacity: {cpu: "1", example.com/gpu: "1"}
  addresses: [{type: InternalIP, address: 10.0.0.1}]
  nodeInfo: {machineID: a, systemUUID: a, bootID: a, kernelVersion: a, osImage: a, containerRuntimeVersion: a, kubeletVersion: a, kubeProxyVersion: a, operatingSystem: a, architecture: a, swap: {capacity: 1}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored, annotations: {volume.beta.kubernetes.io/storage-class: slow}}
spec:
  accessModes: [ReadWriteOncePod]
  volumeAttributesClassName: gold
  selector: {matchLabels: {a: b}}
  dataSourceRef: {apiGroup: example.com, kind: Backup, name: a}
  resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}
status:
  phase: Pending
  capacity: {storage: 1Gi}
  allocatedResources: {storage: 1Gi}
  allocatedResourceStatuses: {storage: NodeResizePending}
  modifyVolumeStatus: {status: Pending, targetVolumeAttributesClassName: gold}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: rare-csi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany]
  storageClassName: rare
  mountOptions: [ro]
  volumeAttributesClassName: gold
  csi: {driver: csi.example.com, volumeHandle: a, nodeStageSecretRef: {name: a, namespace: a}, nodeExpandSecretRef: {name: a, namespace: a}}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
status: {phase: Available}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: rare-inline}
spec:
  attacher: csi.example.com
  nodeName: a
  source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: csi.example.com, volumeHandle: a}}}
status: {attached: false, attachmentMetadata: {a: b}, attachError: {message: a}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: rare-class}
provisioner: csi.example.com
parameters: {a: b}
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: rare.example.com}
spec: {tokenRequests: [{audience: a, expirationSeconds: 3600}], volumeLifecycleModes: [Ephemeral]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: rare-node}
spec: {drivers: [{name: csi.example.com, nodeID: a, topologyKeys: [zone], allocatable: {count: 1}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: room}
storageClassName: a
capacity: 1Gi
nodeTopology: {matchLabels: {zone: a}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: rare-gold}
driverName: csi.example.com
parameters: {iops: "500"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site}
spec:
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: a}}
  tls: [{hosts: ["*.example.com"], secretName: tls}]
  rules: [{host: "*.example.com", http: {paths: [{pathType: ImplementationSpecific, backend: {service: {name: web, port: {name: http}}}}]}}]
status: {loadBalancer: {ingress: [{hostname: a.example.com}]}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: rare-class}
spec: {controller: example.com/ingress, parameters: {kind: Settings, name: a, scope: Namespace, namespace: a}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: out}
spec:
  podSelector: {}
  egress: [{ports: [{port: 80, endPort: 90}], to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]}]
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: "2001:db8::7"}
spec: {parentRef: {group: example.com, resource: gateways, namespace: a, name: a}}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: rare-range}
spec: {cidrs: ["2001:db8:1::/112"]}
status: {conditions: [{type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: budget}
spec: {maxUnavailable: 10%, selector: {matchExpressions: [{key: a, operator: Exists}]}}
status:
  disruptionsAllowed: 0
  currentHealthy: 0
  desiredHealthy: 0
  expectedPods: 0
  conditions: [{type: DisruptionAllowed, status: "False", reason: InsufficientPods, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: a, leaseDurationSeconds: 10}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: rare-priority}
value: -5
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: rare-runtime}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, value: b}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "rare:role"}
rules: [{nonResourceURLs: [/rare], verbs: [get]}, {apiGroups: [example.com], resources: [a], resourceNames: [a], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "rare:binding"}
roleRef: {kind: ClusterRole, name: "rare:role"}
subjects: [{kind: Group, name: rare}, {kind: ServiceAccount, name: a, namespace: rare}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: rare-hook}
webhooks:
- name: hook.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  clientConfig: {service: {namespace: rare, name: absent, path: /a}}
  rules: [{apiGroups: [rare.example.com], apiVersions: [v1], resources: [a, a/status], operations: [CREATE]}]
  objectSelector: {matchLabels: {never: matches}}
  matchConditions: [{name: a, expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: rare-policy}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [rare.example.com], apiVersions: [v1], resources: [a], operations: [CREATE]}]}
  variables: [{name: a, expression: "1"}]
  validations: [{expression: variables.a == 1, reason: Invalid, messageExpression: "'no'"}]
  auditAnnotations: [{key: a, valueExpression: "'b'"}]
status: {typeChecking: {expressionWarnings: [{fieldRef: "spec.validations[0].expression", warning: a}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: rare-binding}
spec:
  policyName: absent
  validationActions: [Warn]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  matchResources: {excludeResourceRules: [{apiGroups: [a], apiVersions: [v1], resources: [a], operations: ["*"]}]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: rare-flow}
spec:
  priorityLevelConfiguration: {name: catch-all}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: User, user: {name: rare}}
    - {kind: Group, group: {name: rare}}
    - {kind: ServiceAccount, serviceAccount: {namespace: rare, name: "*"}}
    resourceRules: [{verbs: [get], apiGroups: ["*"], resources: [pods], namespaces: [rare]}]
    nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/rare/*]}]
status: {conditions: [{type: Dangling, status: "False"}]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: rare-level}
spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {queues: 16}}}}
status: {conditions: [{type: Shared, status: "False"}]}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: rare.example.com}
spec:
  selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {mode: shared}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu}
spec:
  devices:
    requests:
    - {name: first, exactly: {deviceClassName: gpu.example.com, selectors: [{cel: {expression: 'device.attributes["example.com"].model == "a"'}}]}}
    - {name: second, firstAvailable: [{name: large, deviceClassName: gpu.example.com, allocationMode: All}]}
    constraints: [{requests: [first, second/large], matchAttribute: example.com/numa}]
    config: [{requests: [first], opaque: {driver: gpu.example.com, parameters: {mode: shared}}}]
status:
  allocation:
    nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}
    devices:
      results: [{request: first, driver: gpu.example.com, pool: a/b, device: gpu-0}]
      config: [{source: FromClaim, requests: [first], opaque: {driver: gpu.example.com, parameters: {}}}]
  reservedFor: [{apiGroup: example.com, resource: jobs, name: a, uid: a}]
  devices:
  - driver: gpu.example.com
    pool: a/b
    device: gpu-0
    data: {a: b}
    conditions: [{type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
    networkData: {interfaceName: eth1, ips: [10.0.0.5/24], hardwareAddress: "00:00:5e:00:53:01"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  metadata: {labels: {a: b}}
  spec: {devices: {requests: [{name: first, exactly: {deviceClassName: gpu.example.com, count: 2}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: rare-slice}
spec:
  driver: gpu.example.com
  nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}
  pool: {name: a/b, generation: 1, resourceSliceCount: 1}
  devices:
  - name: gpu-0
    attributes: {model: {string: a}, example.com/numa: {int: 0}, firmware: {version: 1.2.3-rc.1}}
    capacity: {memory: {value: 8Gi}}
