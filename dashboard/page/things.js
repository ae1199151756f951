// The few facts about each object that the page shows. Thousands of versions are kept, so the rest is dropped.

import { budgetFacts, claimFacts, eventFacts, nodeFacts, podFacts, storageClassFacts } from './pod-facts.js';
import * as workloads from './workload-facts.js';

/** @import {Budget, Claim, Node, Pod, StorageClass, Warning} from './pod-facts.js' */
/**
 * @import {Autoscaler, CronJob, DaemonSet, Deployment, Job, ReplicaSet, Revision, Service, StatefulSet}
 *   from './workload-facts.js'
 */
/**
 * @typedef {{uid: string, namespace: string, name: string, owner: string, ownerKind: string, ownerName: string,
 *   deleting: boolean, finalizers: string[], created: number}} Identity The owner is its controller.
 */
/** @typedef {Identity & {kind: 'Namespace', remains: string}} Namespace */
/**
 * @typedef {Namespace | Node | Pod | Claim | StorageClass | Budget | Warning | Service | ReplicaSet | Deployment |
 *   Autoscaler | StatefulSet | DaemonSet | Revision | Job | CronJob} Thing
 */

/** @param {any} namespace */
function namespaceFacts({ status }) {
  const holding = status?.conditions?.filter((/** @type {any} */ each) => each.status === 'True') ?? [];
  return { remains: holding.map((/** @type {any} */ each) => each.message).join('. ') };
}

/** @type {Map<string, (object: any) => object | null>} */
const FACTS = new Map(Object.entries({
  'v1 Namespace': namespaceFacts,
  'v1 Node': nodeFacts,
  'v1 Pod': podFacts,
  'v1 PersistentVolumeClaim': claimFacts,
  'v1 Event': eventFacts,
  'v1 Service': workloads.serviceFacts,
  'apps/v1 Deployment': workloads.deploymentFacts,
  'apps/v1 ReplicaSet': workloads.replicaSetFacts,
  'apps/v1 StatefulSet': workloads.statefulSetFacts,
  'apps/v1 DaemonSet': workloads.daemonSetFacts,
  'apps/v1 ControllerRevision': workloads.revisionFacts,
  'batch/v1 Job': workloads.jobFacts,
  'batch/v1 CronJob': workloads.cronJobFacts,
  'autoscaling/v2 HorizontalPodAutoscaler': workloads.autoscalerFacts,
  'policy/v1 PodDisruptionBudget': budgetFacts,
  'storage.k8s.io/v1 StorageClass': storageClassFacts,
}));

/** @param {any} object As the API gives it. @returns {Thing | null} Null for what the page does not draw. */
export function toThing(object) {
  const facts = FACTS.get(`${object?.apiVersion} ${object?.kind}`)?.(object);
  if (!facts) return null;
  const { uid, name, namespace = '', ownerReferences = [], deletionTimestamp, finalizers = [] } = object.metadata;
  const owner = ownerReferences.find((/** @type {any} */ each) => each.controller);
  return /** @type {Thing} */ ({
    kind: object.kind, uid, namespace, name, finalizers,
    owner: owner?.uid ?? '',
    ownerKind: owner?.kind ?? '',
    ownerName: owner?.name ?? '',
    created: Date.parse(object.metadata.creationTimestamp),
    deleting: Boolean(deletionTimestamp),
    ...facts,
  });
}
