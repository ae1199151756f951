// Manifests that the controls create.

/** @param {string} name */
export function sampleDeployment(name) {
  const labels = { app: name };
  const container = { name: 'app', image: 'app:1', resources: { requests: { cpu: '100m' } } };
  // Slow enough to watch.
  const annotations = { 'sim.skiff/ready-after': '2s', 'sim.skiff/stop-after': '1s' };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      replicas: 4,
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations }, spec: { containers: [container] } },
    },
  };
}

/** @param {string} name @param {Record<string, string>} selector @param {string} load */
export function loadedService(name, selector, load) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, annotations: { 'sim.skiff/load': load } },
    spec: { selector, ports: [{ port: 80 }] },
  };
}

/** @param {string} name @param {string} deployment @param {number} replicas */
export function autoscalerFor(name, deployment, replicas) {
  const target = { type: 'Utilization', averageUtilization: 50 };
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: deployment },
      minReplicas: 1,
      maxReplicas: Math.max(20, replicas),
      metrics: [{ type: 'Resource', resource: { name: 'cpu', target } }],
    },
  };
}
