// Objects for the tests, as briefly as they can be written.

/** @param {string} apiVersion @param {string} kind @param {string} name @param {object} [spec] @param {object} more */
export function object(apiVersion, kind, name, spec, more = {}) {
  return { apiVersion, kind, metadata: { name, ...more }, spec };
}

/** @param {object[]} items */
export const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

/** @param {object} container Fields of its one container. @param {object} more */
export const podSpec = (container = {}, more = {}) => (
  { containers: [{ name: 'app', image: 'app:1', ...container }], ...more });

/** @param {string} name @param {object} spec @param {object} metadata */
export const pod = (name, spec = podSpec(), metadata = {}) => object('v1', 'Pod', name, spec, metadata);

/** @param {string} kind Of apps/v1. @param {string} name @param {object} more @param {object} spec Of its pods. */
export function workload(kind, name, more = {}, spec = podSpec()) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec };
  return object('apps/v1', kind, name, { selector: { matchLabels: labels }, template, ...more });
}

/** @param {object} more @param {Record<string, string>} annotations Of its pods. */
export function jobSpec(more = {}, annotations = {}) {
  return { template: { metadata: { annotations }, spec: podSpec({}, { restartPolicy: 'Never' }) }, ...more };
}

/** @param {string} name @param {object} more */
export function claim(name, more = {}) {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...more };
  return object('v1', 'PersistentVolumeClaim', name, spec);
}

/** @param {string} claimName */
export function mounting(claimName) {
  return podSpec({}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });
}

/** @param {string} app @param {number} minAvailable */
export function budget(app, minAvailable) {
  return object('policy/v1', 'PodDisruptionBudget', app, { minAvailable, selector: { matchLabels: { app } } });
}
