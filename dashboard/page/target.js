// The namespace that is visited, and the workload in it that the controls act on: #/cluster/default/deployment/web.

import { go, route } from './router.js';
import { byName, Scene } from './scene.js';
import { state, update } from './state.js';
import { reference } from './stuck-workloads.js';

/** @type {Map<string, string>} By namespace. Only a choice changes one, never what happens in the cluster. */
const targets = new Map();

/** What can be a target, Deployments first. @param {Scene} scene */
export function candidatesIn(scene) {
  const kinds = /** @type {const} */ (['Deployment', 'StatefulSet', 'DaemonSet']);
  return kinds.flatMap((kind) => scene.all(kind).toSorted(byName));
}

/** Such as "deployment/web". Empty until the namespace has had a candidate. */
export const target = () => targets.get(state.namespace) ?? '';

/** @param {string} namespace @param {string} workload */
const partsFor = (namespace, workload = targets.get(namespace) ?? '') => ['cluster', namespace, ...workload.split('/')];

/** @param {string} namespace */
export function visit(namespace) {
  go(partsFor(namespace));
}

/** @param {string} workload */
export function choose(workload) {
  targets.set(state.namespace, workload);
  if (route.view === 'cluster') go(partsFor(state.namespace), route.query);
  update();
}

/** Follows the address, and fills in what it leaves open as soon as the cluster tells. */
export function enterCluster() {
  const [named, kind, name] = route.path;
  const namespace = named ?? (state.namespace || (state.controls && (state.cluster.busyNamespace() ?? 'default')));
  if (!namespace) return;
  if (namespace !== state.namespace) update({ namespace, version: Infinity });
  if (name) targets.set(namespace, `${kind}/${name}`);
  if (!target()) {
    const [first] = candidatesIn(new Scene(state.cluster.present(namespace).things));
    if (first) targets.set(namespace, reference(first));
  }
  go(partsFor(namespace), route.query, { replace: true });
}
