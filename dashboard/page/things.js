// The few facts about each object that the page shows. Thousands of versions are kept, so the rest is dropped.

/** @typedef {'ready' | 'starting' | 'failing' | 'stopping' | 'finished'} PodState */
/** @typedef {{uid: string, namespace: string, name: string, owner: string}} Identity */
/** @typedef {Identity & {kind: 'Namespace'}} Namespace */
/** @typedef {Identity & {kind: 'Pod', state: PodState, detail: string}} Pod */
/** @typedef {Identity & {kind: 'Service', selector: Record<string, string>, load: number | null}} Service */
/**
 * @typedef {Identity & {kind: 'ReplicaSet', revision: number, images: string[], replicas: number, ready: number,
 *   available: number, healthy: boolean}} ReplicaSet
 */
/**
 * @typedef {Identity & {kind: 'Deployment', generation: number, observed: number, replicas: number, available: number,
 *   updated: number, total: number, revision: number, ceiling: number, floor: number, strategy: string,
 *   paused: boolean, pendingRollback: boolean, fixesOff: boolean, trouble: string, cause: string,
 *   containers: {name: string, image: string}[], labels: Record<string, string>, request: number}} Deployment
 */
/**
 * @typedef {Identity & {kind: 'HorizontalPodAutoscaler', target: string, least: number, most: number, desired: number,
 *   goal: number | null, measured: number | null, trouble: string}} Autoscaler
 */
/** @typedef {Namespace | Pod | Service | ReplicaSet | Deployment | Autoscaler} Thing */

const REVISION = 'deployment.kubernetes.io/revision';
const HARMLESS_WAITS = new Set(['ContainerCreating', 'PodInitializing']);

/** @param {string | undefined} quantity Of CPU. */
function millicores(quantity) {
  const [, number, suffix] = /^([\d.]+)([numk]?)$/.exec(quantity ?? '') ?? [];
  const scale = { n: 1e-6, u: 1e-3, m: 1, k: 1e6 }[suffix] ?? 1000;
  return number ? Number(number) * scale : null;
}

/** @param {any} object @param {string} type */
function condition(object, type) {
  return object.status?.conditions?.find((/** @type {any} */ each) => each.type === type);
}

/**
 * The most pods that a rollout may ask for, and the fewest that it may leave available. With 10 replicas and 25%
 * each way these are 13 and 8: the surge rounds up, and the unavailability down.
 * @param {any} spec
 */
function bounds({ replicas = 1, strategy }) {
  if (strategy?.type === 'Recreate') return { ceiling: replicas, floor: 0 };
  /** @param {number | string} amount @param {(count: number) => number} round */
  const pods = (amount, round) => (typeof amount === 'string' ? round((parseInt(amount) * replicas) / 100) : amount);
  const surge = pods(strategy?.rollingUpdate?.maxSurge ?? '25%', Math.ceil);
  const unavailable = pods(strategy?.rollingUpdate?.maxUnavailable ?? '25%', Math.floor) || (surge ? 0 : 1);
  return { ceiling: replicas + surge, floor: Math.max(0, replicas - unavailable) };
}

/** @param {any} pod @returns {{state: PodState, detail: string}} */
function podState(pod) {
  const { phase, reason, containerStatuses = [] } = pod.status ?? {};
  if (pod.metadata.deletionTimestamp) return { state: 'stopping', detail: 'Terminating' };
  if (phase === 'Failed') return { state: 'failing', detail: reason ?? phase };
  if (phase === 'Succeeded') return { state: 'finished', detail: 'Completed' };
  if (condition(pod, 'Ready')?.status === 'True') return { state: 'ready', detail: 'Ready' };
  for (const { state } of containerStatuses) {
    const waiting = state?.waiting?.reason;
    if (waiting && !HARMLESS_WAITS.has(waiting)) return { state: 'failing', detail: waiting };
  }
  return { state: 'starting', detail: phase === 'Running' ? 'Not ready' : 'Pending' };
}

/** @param {any} object @returns {{name: string, image: string, resources?: any}[]} */
const containersOf = (object) => object.spec.template?.spec?.containers ?? [];

/** @param {any} object */
function deploymentFacts(object) {
  const { metadata, spec, status = {} } = object;
  const progress = condition(object, 'Progressing');
  return {
    generation: metadata.generation ?? 0,
    observed: status.observedGeneration ?? 0,
    replicas: spec.replicas ?? 1,
    available: status.availableReplicas ?? 0,
    updated: status.updatedReplicas ?? 0,
    total: status.replicas ?? 0,
    revision: Number(metadata.annotations?.[REVISION] ?? 0),
    ...bounds(spec),
    strategy: spec.strategy?.type ?? 'RollingUpdate',
    paused: Boolean(spec.paused),
    pendingRollback: Boolean(spec.rollbackTo),
    fixesOff: metadata.annotations?.['rollout.skiff/fixes'] === 'off',
    trouble: progress?.status === 'False' ? progress.reason : '',
    cause: metadata.annotations?.['kubernetes.io/change-cause'] ?? '',
    containers: containersOf(object).map(({ name, image }) => ({ name, image })),
    labels: spec.template?.metadata?.labels ?? {},
    request: containersOf(object).reduce((sum, each) => sum + (millicores(each.resources?.requests?.cpu) ?? 0), 0),
  };
}

/** @param {any} object */
function replicaSetFacts(object) {
  const { metadata, spec, status = {} } = object;
  return {
    revision: Number(metadata.annotations?.[REVISION] ?? 0),
    images: containersOf(object).map(({ image }) => image),
    replicas: spec.replicas ?? 1,
    ready: status.readyReplicas ?? 0,
    available: status.availableReplicas ?? 0,
    healthy: metadata.annotations?.['rollout.skiff/healthy'] !== undefined,
  };
}

/** @param {any} object */
function autoscalerFacts(object) {
  const { spec, status = {} } = object;
  /** @param {any[] | undefined} metrics */
  const cpu = (metrics) => metrics?.map((m) => m.resource ?? m.containerResource).find((m) => m?.name === 'cpu');
  const active = condition(object, 'ScalingActive');
  return {
    target: spec.scaleTargetRef?.kind === 'Deployment' ? spec.scaleTargetRef.name : '',
    least: spec.minReplicas ?? 1,
    most: spec.maxReplicas,
    desired: status.desiredReplicas ?? 0,
    goal: cpu(spec.metrics)?.target?.averageUtilization ?? null,
    measured: cpu(status.currentMetrics)?.current?.averageUtilization ?? null,
    trouble: active?.status === 'False' ? active.reason : '',
  };
}

/** @param {any} service */
function serviceFacts({ metadata, spec }) {
  return { selector: spec?.selector ?? {}, load: millicores(metadata.annotations?.['sim.skiff/load']) };
}

/** @type {Map<string, (object: any) => object>} */
const FACTS = new Map(Object.entries({
  'v1 Namespace': () => ({}),
  'v1 Pod': podState,
  'v1 Service': serviceFacts,
  'apps/v1 Deployment': deploymentFacts,
  'apps/v1 ReplicaSet': replicaSetFacts,
  'autoscaling/v2 HorizontalPodAutoscaler': autoscalerFacts,
}));

/** @param {any} object As the API gives it. @returns {Thing | null} Null for a kind that the page does not draw. */
export function toThing(object) {
  const facts = FACTS.get(`${object?.apiVersion} ${object?.kind}`);
  if (!facts) return null;
  const { uid, name, namespace = '', ownerReferences = [] } = object.metadata;
  const owner = ownerReferences.find((/** @type {any} */ each) => each.controller)?.uid ?? '';
  return /** @type {Thing} */ ({ kind: object.kind, uid, namespace, name, owner, ...facts(object) });
}
