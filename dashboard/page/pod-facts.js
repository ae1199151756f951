// The facts about pods, and about what they depend on: nodes, claims and disruption budgets.

/** @import {Identity} from './things.js' */
/** @typedef {'ready' | 'starting' | 'failing' | 'stopping' | 'finished'} PodState */
/**
 * @typedef {{reason: string, message: string, container?: string, image?: string, exitCode?: number}} Obstacle
 *   What the pod's status says keeps it from being Ready.
 */
/**
 * @typedef {Identity & {kind: 'Pod', state: PodState, detail: string, phase: string, node: string, scheduler: string,
 *   labels: Record<string, string>, claims: string[], mirror: boolean, scratch: boolean, obstacle: Obstacle | null,
 *   readyAfter: string, stopAfter: string}} Pod With `scratch`, it has an emptyDir.
 */
/**
 * @typedef {Identity & {kind: 'Node', ready: string, complaint: string, simulated: boolean, down: boolean,
 *   cordoned: boolean, zone: string, taints: string[], pressures: string[]}} Node
 */
/**
 * @typedef {Identity & {kind: 'PersistentVolumeClaim', phase: string, size: string, storageClass: string,
 *   volume: string, node: string}} Claim The node is the one that the scheduler has chosen for its volume.
 */
/** @typedef {Identity & {kind: 'StorageClass', provisioner: string, waitsForPod: boolean}} StorageClass */
/** @typedef {{key: string, operator: string, values?: string[]}} Requirement */
/**
 * @typedef {Identity & {kind: 'PodDisruptionBudget', selector: Requirement[] | null, allowed: number, healthy: number,
 *   needed: number, freesUnready: boolean, failure: string}} Budget
 */
/** @typedef {Identity & {kind: 'Event', about: string, reason: string, message: string, time: number}} Warning */

const HARMLESS_WAITS = new Set(['ContainerCreating', 'PodInitializing']);

/** @param {any} object @param {string} type */
export function condition(object, type) {
  return object.status?.conditions?.find((/** @type {any} */ each) => each.type === type);
}

/** @param {any} pod @returns {Obstacle | null} */
function containerObstacle({ status = {} }) {
  const containers = [...status.initContainerStatuses ?? [], ...status.containerStatuses ?? []];
  for (const { name, image, state = {}, lastState } of containers) {
    const ended = state.terminated ?? lastState?.terminated;
    const failed = state.terminated?.exitCode ? { reason: 'Error', ...state.terminated } : null;
    const { reason, message = '' } = state.waiting ?? failed ?? {};
    if (!reason || HARMLESS_WAITS.has(reason)) continue;
    // A container that the kernel killed says so only in how it last ended.
    const cause = ended?.reason === 'OOMKilled' ? ended.reason : reason;
    return { reason: cause, message, container: name, image, exitCode: ended?.exitCode };
  }
  return null;
}

/** @param {any} pod @returns {Obstacle | null} */
function waitingObstacle(pod) {
  const { spec, status = {} } = pod;
  const gates = spec.schedulingGates?.map((/** @type {any} */ gate) => gate.name) ?? [];
  if (gates.length) return { reason: 'SchedulingGated', message: gates.join(', ') };
  const scheduled = condition(pod, 'PodScheduled');
  if (!spec.nodeName && scheduled?.status === 'False') return { reason: 'Unschedulable', message: scheduled.message };
  if (status.phase !== 'Running' || condition(pod, 'ContainersReady')?.status !== 'True') return null;
  const shut = (spec.readinessGates ?? []).map((/** @type {any} */ gate) => gate.conditionType)
    .filter((/** @type {string} */ type) => condition(pod, type)?.status !== 'True');
  return shut.length ? { reason: 'ReadinessGatesNotReady', message: shut.join(', ') } : null;
}

/** @param {any} pod @returns {Pick<Pod, 'state' | 'detail' | 'obstacle'>} */
function podStanding(pod) {
  const { phase, reason, message = '' } = pod.status ?? {};
  if (pod.metadata.deletionTimestamp) return { state: 'stopping', detail: 'Terminating', obstacle: null };
  if (phase === 'Succeeded') return { state: 'finished', detail: 'Completed', obstacle: null };
  if (phase === 'Failed') {
    const obstacle = reason ? { reason, message } : containerObstacle(pod);
    return { state: 'failing', detail: reason ?? phase, obstacle };
  }
  if (condition(pod, 'Ready')?.status === 'True') return { state: 'ready', detail: 'Ready', obstacle: null };
  const obstacle = containerObstacle(pod);
  if (obstacle) return { state: 'failing', detail: obstacle.reason, obstacle };
  return { state: 'starting', detail: phase === 'Running' ? 'Not ready' : 'Pending', obstacle: waitingObstacle(pod) };
}

/** @param {any} pod */
export function podFacts(pod) {
  const { metadata: { name, labels = {}, annotations = {} }, spec, status } = pod;
  const neverReady = annotations['sim.skiff/fault'] === 'never-ready'
    || spec.containers?.some((/** @type {any} */ container) => container.image?.endsWith('-never-ready'));
  /** @param {any} volume */
  const claimOf = (volume) => (volume.ephemeral ? `${name}-${volume.name}` : volume.persistentVolumeClaim?.claimName);
  return {
    ...podStanding(pod),
    labels,
    phase: status?.phase ?? 'Pending',
    node: spec.nodeName ?? '',
    scheduler: spec.schedulerName ?? 'default-scheduler',
    claims: (spec.volumes ?? []).map(claimOf).filter(Boolean),
    scratch: (spec.volumes ?? []).some((/** @type {any} */ volume) => volume.emptyDir),
    mirror: 'kubernetes.io/config.mirror' in annotations,
    readyAfter: neverReady ? '' : annotations['sim.skiff/ready-after'] ?? '',
    stopAfter: annotations['sim.skiff/stop-after'] ?? '',
  };
}

/** @param {any} node */
export function nodeFacts(node) {
  const { metadata: { labels = {}, annotations = {} }, spec = {}, status = {} } = node;
  const simulated = annotations['sim.skiff/node'] === 'true';
  /** @type {{key: string, value?: string, effect: string}[]} */
  const taints = spec.taints ?? [];
  /** @type {{type: string, status: string}[]} */
  const conditions = status.conditions ?? [];
  return {
    simulated,
    ready: condition(node, 'Ready')?.status ?? 'Unknown',
    complaint: condition(node, 'Ready')?.message ?? '',
    down: simulated && annotations['sim.skiff/fault'] === 'down',
    cordoned: Boolean(spec.unschedulable),
    zone: labels['topology.kubernetes.io/zone'] ?? '',
    taints: taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ''}:${effect}`),
    pressures: conditions.filter((each) => each.status === 'True').map(({ type }) => type)
      .filter((type) => type.endsWith('Pressure')),
  };
}

/** @param {any} claim */
export function claimFacts({ metadata, spec, status }) {
  return {
    phase: status?.phase ?? 'Pending',
    size: status?.capacity?.storage ?? spec.resources?.requests?.storage ?? '',
    storageClass: spec.storageClassName ?? '',
    volume: spec.volumeName ?? '',
    node: metadata.annotations?.['volume.kubernetes.io/selected-node'] ?? '',
  };
}

/** @param {any} storageClass */
export function storageClassFacts({ provisioner, volumeBindingMode }) {
  return { provisioner, waitsForPod: volumeBindingMode === 'WaitForFirstConsumer' };
}

/** @param {any} budget */
export function budgetFacts(budget) {
  const { spec: { selector, unhealthyPodEvictionPolicy } = {}, status = {} } = budget;
  const equalities = Object.entries(selector?.matchLabels ?? {})
    .map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  const allowance = condition(budget, 'DisruptionAllowed');
  return {
    selector: selector ? [...equalities, ...selector.matchExpressions ?? []] : null,
    allowed: status.disruptionsAllowed ?? 0,
    healthy: status.currentHealthy ?? 0,
    needed: status.desiredHealthy ?? 0,
    freesUnready: unhealthyPodEvictionPolicy === 'AlwaysAllow',
    failure: allowance?.reason === 'SyncFailed' ? allowance.message : '',
  };
}

/** @param {Budget} budget @param {Pod} pod */
export function covers({ namespace, selector }, pod) {
  return namespace === pod.namespace && selector !== null && selector.every(({ key, operator, values = [] }) => {
    const found = Object.hasOwn(pod.labels, key) && (!values.length || values.includes(pod.labels[key]));
    return found === (operator === 'In' || operator === 'Exists');
  });
}

/** Only a warning is of use. @param {any} event */
export function eventFacts({ type, involvedObject, reason, message = '', lastTimestamp, eventTime }) {
  if (type !== 'Warning') return null;
  return { about: involvedObject?.uid ?? '', reason, message, time: Date.parse(lastTimestamp ?? eventTime) || 0 };
}
