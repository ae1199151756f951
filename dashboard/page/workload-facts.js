// The facts about what makes pods, and about what sizes it.

import { condition } from './pod-facts.js';

/** @import {Identity} from './things.js' */
/**
 * @typedef {{generation: number, observed: number, containers: {name: string, image: string}[], fixesOff: boolean,
 *   minReady: number, cause: string, trouble: string, complaint: string}} Rollout The last two say why it stalled.
 */
/** @typedef {Identity & {kind: 'Service', selector: Record<string, string>, load: number | null}} Service */
/**
 * @typedef {Identity & {kind: 'ReplicaSet', revision: number, images: string[], replicas: number, ready: number,
 *   available: number, healthy: boolean, refusal: string}} ReplicaSet
 */
/** @typedef {Identity & {kind: 'ControllerRevision', revision: number, images: string[], healthy: boolean}} Revision */
/**
 * @typedef {Identity & Rollout & {kind: 'Deployment', replicas: number, available: number, updated: number,
 *   total: number, revision: number, ceiling: number, floor: number, strategy: string, paused: boolean,
 *   pendingRollback: boolean, labels: Record<string, string>, request: number}} Deployment
 */
/**
 * @typedef {Identity & Rollout & {kind: 'StatefulSet', replicas: number, available: number, updated: number,
 *   total: number, first: number, ordered: boolean, onDelete: boolean, partition: number, updateRevision: string,
 *   claimTemplates: string[]}} StatefulSet
 */
/**
 * @typedef {Identity & Rollout & {kind: 'DaemonSet', replicas: number, available: number, updated: number,
 *   total: number, onDelete: boolean}} DaemonSet Its replicas are the nodes that should run a pod.
 */
/**
 * @typedef {Identity & {kind: 'Job', images: string[], completions: number, active: number, succeeded: number,
 *   failed: number, suspended: boolean, complete: boolean, failure: string, complaint: string, manager: string,
 *   parallelism: number}} Job
 */
/**
 * @typedef {Identity & {kind: 'CronJob', schedule: string, zone: string, suspended: boolean, concurrency: string,
 *   lastRun: number}} CronJob
 */
/**
 * @typedef {Identity & {kind: 'HorizontalPodAutoscaler', targetKind: string, target: string, least: number,
 *   most: number, desired: number, goal: number | null, measured: number | null, trouble: string,
 *   complaint: string}} Autoscaler
 */

const REVISION = 'deployment.kubernetes.io/revision';
const HEALTHY = 'rollout.skiff/healthy';

/** @param {string | undefined} quantity Of CPU. */
function millicores(quantity) {
  const [, number, suffix] = /^([\d.]+)([numk]?)$/.exec(quantity ?? '') ?? [];
  const scale = { n: 1e-6, u: 1e-3, m: 1, k: 1e6 }[suffix] ?? 1000;
  return number ? Number(number) * scale : null;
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

/** @param {any} object @returns {{name: string, image: string, resources?: any}[]} */
const containersOf = (object) => object.spec.template?.spec?.containers ?? [];

/** @param {any} object @returns {Rollout} */
function rolloutFacts(object) {
  const { metadata, spec, status } = object;
  const progress = condition(object, 'Progressing');
  const stalled = progress?.status === 'False';
  return {
    generation: metadata.generation ?? 0,
    observed: status?.observedGeneration ?? 0,
    containers: containersOf(object).map(({ name, image }) => ({ name, image })),
    minReady: spec.minReadySeconds ?? 0,
    fixesOff: metadata.annotations?.['rollout.skiff/fixes'] === 'off',
    cause: metadata.annotations?.['kubernetes.io/change-cause'] ?? '',
    trouble: stalled ? progress.reason : '',
    complaint: stalled ? progress.message : '',
  };
}

/** @param {any} object */
export function deploymentFacts(object) {
  const { metadata, spec, status = {} } = object;
  return {
    ...rolloutFacts(object),
    replicas: spec.replicas ?? 1,
    available: status.availableReplicas ?? 0,
    updated: status.updatedReplicas ?? 0,
    total: status.replicas ?? 0,
    revision: Number(metadata.annotations?.[REVISION] ?? 0),
    ...bounds(spec),
    strategy: spec.strategy?.type ?? 'RollingUpdate',
    paused: Boolean(spec.paused),
    pendingRollback: Boolean(spec.rollbackTo),
    labels: spec.template?.metadata?.labels ?? {},
    request: containersOf(object).reduce((sum, each) => sum + (millicores(each.resources?.requests?.cpu) ?? 0), 0),
  };
}

/** @param {any} object */
export function replicaSetFacts(object) {
  const { metadata, spec, status = {} } = object;
  const failure = condition(object, 'ReplicaFailure');
  return {
    revision: Number(metadata.annotations?.[REVISION] ?? 0),
    images: containersOf(object).map(({ image }) => image),
    replicas: spec.replicas ?? 1,
    ready: status.readyReplicas ?? 0,
    available: status.availableReplicas ?? 0,
    healthy: metadata.annotations?.[HEALTHY] !== undefined,
    refusal: failure?.status === 'True' && failure.reason === 'FailedCreate' ? failure.message : '',
  };
}

/** @param {any} object */
export function autoscalerFacts(object) {
  const { spec, status = {} } = object;
  /** @param {any[] | undefined} metrics */
  const cpu = (metrics) => metrics?.map((m) => m.resource ?? m.containerResource).find((m) => m?.name === 'cpu');
  const fault = ['AbleToScale', 'ScalingActive'].map((type) => condition(object, type))
    .find((each) => each?.status === 'False');
  return {
    targetKind: spec.scaleTargetRef?.kind,
    target: spec.scaleTargetRef?.name,
    least: spec.minReplicas ?? 1,
    most: spec.maxReplicas,
    desired: status.desiredReplicas ?? 0,
    goal: cpu(spec.metrics)?.target?.averageUtilization ?? null,
    measured: cpu(status.currentMetrics)?.current?.averageUtilization ?? null,
    trouble: fault?.reason ?? '',
    complaint: fault?.message ?? '',
  };
}

/** @param {any} service */
export function serviceFacts({ metadata, spec }) {
  return { selector: spec?.selector ?? {}, load: millicores(metadata.annotations?.['sim.skiff/load']) };
}

/** @param {any} object */
export function statefulSetFacts(object) {
  const { spec, status = {} } = object;
  return {
    ...rolloutFacts(object),
    replicas: spec.replicas ?? 1,
    available: status.availableReplicas ?? 0,
    updated: status.updatedReplicas ?? 0,
    total: status.replicas ?? 0,
    first: spec.ordinals?.start ?? 0,
    ordered: spec.podManagementPolicy !== 'Parallel',
    onDelete: spec.updateStrategy?.type === 'OnDelete',
    partition: spec.updateStrategy?.rollingUpdate?.partition ?? 0,
    updateRevision: status.updateRevision ?? '',
    claimTemplates: spec.volumeClaimTemplates?.map((/** @type {any} */ claim) => claim.metadata?.name) ?? [],
  };
}

/** @param {any} object */
export function daemonSetFacts(object) {
  const { spec, status = {} } = object;
  return {
    ...rolloutFacts(object),
    replicas: status.desiredNumberScheduled ?? 0,
    available: status.numberAvailable ?? 0,
    updated: status.updatedNumberScheduled ?? 0,
    total: status.currentNumberScheduled ?? 0,
    onDelete: spec.updateStrategy?.type === 'OnDelete',
  };
}

/** Its data is anyone's to write, and so may be anything. @param {any} object */
export function revisionFacts({ metadata, revision = 0, data }) {
  const images = [data?.spec?.template?.spec?.containers].flat().map((container) => String(container?.image ?? ''));
  return { revision, images, healthy: metadata.annotations?.[HEALTHY] !== undefined };
}

/** @param {any} object */
export function jobFacts(object) {
  const { spec, status = {} } = object;
  const failure = ['Failed', 'FailureTarget'].map((type) => condition(object, type)).find((c) => c?.status === 'True');
  return {
    images: containersOf(object).map(({ image }) => image),
    completions: spec.completions ?? 1,
    parallelism: spec.parallelism ?? 1,
    active: status.active ?? 0,
    succeeded: status.succeeded ?? 0,
    failed: status.failed ?? 0,
    suspended: Boolean(spec.suspend),
    complete: condition(object, 'Complete')?.status === 'True',
    failure: failure ? failure.reason ?? 'Failed' : '',
    complaint: failure?.message ?? '',
    manager: spec.managedBy === 'kubernetes.io/job-controller' ? '' : spec.managedBy ?? '',
  };
}

/** @param {any} object */
export function cronJobFacts({ spec, status }) {
  return {
    schedule: spec.schedule,
    zone: spec.timeZone ?? 'UTC',
    suspended: Boolean(spec.suspend),
    concurrency: spec.concurrencyPolicy ?? 'Allow',
    lastRun: Date.parse(status?.lastScheduleTime) || 0,
  };
}
