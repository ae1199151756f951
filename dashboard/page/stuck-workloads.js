// Why a workload is stuck, in a plain sentence, and what to do about it. Its pods' troubles come first, being causes.

import { heldByFinalizer, interpret, pausedController, podTroubles, stoppedClock } from './stuck-pods.js';
import { counted } from './widgets.js';

/** @import {Pod} from './pod-facts.js' */
/** @import {Scene} from './scene.js' */
/** @import {Trouble} from './stuck-pods.js' */
/** @import {Namespace, Thing} from './things.js' */
/** @import {CronJob, DaemonSet, Deployment, Job, ReplicaSet, StatefulSet} from './workload-facts.js' */
/** @typedef {Deployment | StatefulSet | DaemonSet} Rolled */

/** @type {[RegExp, string, string][]} */
const REFUSALS = [
  [/exceeded quota: ([^\s,]+)/, 'the quota “$1” is used up', 'Raise the quota, or ask for less.'],
  [/failed quota: ([^\s:]+)/, 'the quota “$1” needs requests or limits', 'State them for every container.'],
  [/violates PodSecurity "(.*?)"/, 'the namespace enforces the Pod Security level $1',
    'Give the template the securityContext that it needs, or relax the namespace’s label.'],
  [/admission webhook "(.*?)" denied/, 'the webhook “$1” denies it', 'Change the template to suit the webhook.'],
  [/failed calling webhook "(.*?)"/, 'the webhook “$1” does not answer', 'Mend it, or delete its configuration.'],
  [/ValidatingAdmissionPolicy '(.*?)'/, 'the policy “$1” denies it', 'Change the template to suit the policy.'],
  [/serviceaccount "(.*?)" not found/, 'the ServiceAccount “$1” does not exist', 'Create it.'],
  [/no PriorityClass with name (\S+)/, 'the PriorityClass “$1” does not exist', 'Create it, or name another.'],
  [/(usage|ratio) per (Container|Pod)/, 'a LimitRange forbids its resources', 'Bring them within the range.'],
  [/is not this StatefulSet's/, 'another pod has its name', 'Delete that pod.'],
  [/claim (\S+) is being deleted/, 'the claim $1 is being deleted', 'See what holds the claim.'],
  [/--max-replicas/, 'more are wanted than skiff allows one workload', 'Scale down, or raise --max-replicas.'],
  [/^/, 'the API server refuses it', 'Change the template, or the rule that it breaks.'],
];

/** @type {[RegExp, string, string][]} */
const JOB_FAILURES = [
  [/^BackoffLimitExceeded/, 'its pods failed more often than backoffLimit allows', 'Mend what makes them fail'],
  [/^DeadlineExceeded/, 'it ran for longer than activeDeadlineSeconds', 'Give it longer'],
  [/^PodFailurePolicy/, 'a pod failed in a way that podFailurePolicy makes final', 'Mend what made it fail'],
  [/FailedIndexes/, 'some of its indexes failed too often', 'Mend those in status.failedIndexes'],
  [/(.*)/s, '$1', 'Read its events'],
];

/** @param {(Trouble | null | undefined | false | '')[]} candidates */
const found = (...candidates) => candidates.flatMap((trouble) => trouble || []);

/** As kubectl names it. @param {Thing} thing */
export const reference = ({ kind, name }) => `${kind.toLowerCase()}/${name}`;

/** @param {string | undefined} quote @param {string} what @returns {Trouble | null} */
function refusal(quote, what = 'pod') {
  if (!quote) return null;
  const { why, remedy } = interpret(REFUSALS, quote);
  return { why: `A ${what} cannot be created: ${why}.`, remedy, quote };
}

/** An event outlasts its cause, so ask only while a pod is missing. @param {Thing} owner @param {Scene} scene */
function lastRefusal(owner, scene) {
  const event = scene.warning(owner, 'FailedCreate');
  return event && scene.ownedBy(owner, 'Pod').every((pod) => pod.created <= event.time) ? refusal(event.message) : null;
}

/** @param {Thing} thing @param {string} field @param {string} why @returns {Trouble} */
function heldOnPurpose(thing, field, why) {
  return { why, remedy: `Set spec.${field} to false when it should go on.`, mild: true,
    fix: ['Resume it', { patch: reference(thing), with: { spec: { [field]: false } } }] };
}

/** @param {Rolled} workload */
export function isRolledOut({ generation, observed, replicas, updated, available, total }) {
  return observed >= generation && [updated, available, total].every((count) => count === replicas);
}

/** @param {Rolled} workload @param {Pod[]} pods @param {Scene} scene */
function rolloutTroubles(workload, pods, scene) {
  const { kind, trouble, complaint, minReady, available } = workload;
  const autoscaler = scene.autoscalerOf(workload);
  const ready = pods.filter(({ state }) => state === 'ready').length;
  const mendable = scene.revisionsOf(workload).slice(1).some(({ healthy }) => healthy);
  return found(
    heldByFinalizer(workload),
    !isRolledOut(workload) && pausedController(scene, kind.toLowerCase()),
    minReady > 0 && ready > available && stoppedClock(scene, `A Ready pod is available only after ${minReady}s`),
    trouble === 'ReplicaSetCreateError' && refusal(complaint, 'ReplicaSet'),
    trouble === 'ProgressDeadlineExceeded' && {
      why: 'The rollout has made no progress within its deadline.',
      remedy: `Mend what holds its pods up${mendable ? ', or roll back' : ''}.`,
      fix: mendable
        ? ['Roll back to the last healthy', { undo: reference(workload), via: 'subresource', lastHealthy: true }]
        : undefined,
    },
    autoscaler?.trouble && {
      subject: `autoscaler ${autoscaler.name}`, why: 'It cannot work out a number of replicas.', mild: true,
      remedy: 'It needs Ready pods whose containers all request what it measures.', quote: autoscaler.complaint,
    });
}

/** @param {ReplicaSet} set @param {Scene} scene */
function ownSetTroubles(set, scene) {
  const pods = scene.ownedBy(set, 'Pod').filter((pod) => !pod.deleting).length;
  return found(refusal(set.refusal), pods !== set.replicas && pausedController(scene, 'replicaset'));
}

/** A pod that has ended has been replaced, and holds nothing up. @param {Pod[]} pods */
const living = (pods) => pods.filter((pod) => pod.deleting || pod.phase !== 'Failed');

/** @param {ReplicaSet} set @param {Scene} scene */
export function replicaSetTroubles(set, scene) {
  const pods = living(scene.ownedBy(set, 'Pod'));
  return [...podTroubles(pods, scene), ...ownSetTroubles(set, scene), ...found(heldByFinalizer(set))];
}

/** @param {Deployment} deployment @param {Scene} scene */
export function deploymentTroubles(deployment, scene) {
  const sets = scene.revisionsOf(deployment);
  const pods = living(sets.flatMap((set) => scene.ownedBy(set, 'Pod')));
  return found(
    ...podTroubles(pods, scene),
    sets.flatMap((set) => ownSetTroubles(set, scene))[0],
    ...rolloutTroubles(deployment, pods, scene),
    deployment.paused && heldOnPurpose(deployment, 'paused', 'The rollout is paused, so a new template has to wait.'));
}

/** @param {StatefulSet | DaemonSet} set @returns {Trouble | false} */
function heldByOnDelete({ onDelete, updated, total }) {
  return onDelete && updated < total && { why: 'Under the strategy OnDelete, no pod is updated until it is deleted.',
    remedy: `Delete the ${counted(total - updated, 'old pod')} when it suits you.`, mild: true };
}

/** The lowest ordinal without a Ready pod, or else the end. @param {StatefulSet} set @param {Scene} scene */
export function firstUnready(set, scene) {
  const ready = new Set(scene.ownedBy(set, 'Pod').flatMap(({ name, state }) => (state === 'ready' ? name : [])));
  let ordinal = set.first;
  while (ordinal < set.first + set.replicas && ready.has(`${set.name}-${ordinal}`)) ordinal++;
  return ordinal;
}

/** @param {StatefulSet} set @param {Scene} scene @returns {Trouble | null | false} */
function awaitedOrdinal(set, scene) {
  const { name, namespace, first, replicas, total, updated, ordered, onDelete, partition } = set;
  const ordinal = firstUnready(set, scene);
  if (ordinal === first + replicas) {
    return partition > 0 && updated < total && { mild: true,
      why: `The partition keeps the first ${counted(partition, 'pod')} from being updated.`,
      remedy: 'Lower spec.updateStrategy.rollingUpdate.partition to go on.' };
  }
  const pod = scene.named('Pod', `${name}-${ordinal}`, namespace);
  if (pod?.owner !== set.uid) return lastRefusal(set, scene);
  if (pod.deleting) {
    return { why: `Ordinal ${ordinal} gets no new pod until the old ${pod.name} has gone.`, mild: true,
      remedy: 'If that lasts, find what keeps it.' };
  }
  const outdated = scene.revisionOf(pod)?.name !== set.updateRevision && ordinal >= first + partition && !onDelete;
  if (ordered && outdated) {
    return { why: `It will not replace ${pod.name}, whose template is out of date, until that pod is Ready.`,
      remedy: 'Delete the pod, and it returns with the new template.', fix: ['Delete it', { delete: reference(pod) }] };
  }
  const resizing = ordered && total !== replicas && (total < replicas ? 'creates the next' : 'removes any');
  const next = resizing || (updated < total && !onDelete && 'updates another');
  return next !== false && { mild: true,
    why: `It waits for ordinal ${ordinal}, ${pod.name}, to be Ready before it ${next}.`,
    remedy: 'If that lasts, mend what holds the pod up.' };
}

/** @param {StatefulSet} set @param {Scene} scene */
export function statefulSetTroubles(set, scene) {
  const pods = scene.ownedBy(set, 'Pod');
  return found(
    ...podTroubles(pods, scene),
    awaitedOrdinal(set, scene),
    heldByOnDelete(set),
    ...rolloutTroubles(set, pods, scene));
}

/** @param {DaemonSet} set @param {Scene} scene */
export function daemonSetTroubles(set, scene) {
  const pods = scene.ownedBy(set, 'Pod');
  return found(
    ...podTroubles(pods, scene),
    pods.length < set.replicas && lastRefusal(set, scene),
    !set.replicas && set.observed >= set.generation && { why: 'No node matches its template, so it has no pods.',
      remedy: 'Check its nodeSelector and tolerations against the nodes’ labels and taints.', mild: true },
    heldByOnDelete(set),
    ...rolloutTroubles(set, pods, scene));
}

/** @param {Job} job @param {Pod[]} pods @param {Scene} scene @returns {Trouble | null | false} */
function jobTrouble(job, pods, scene) {
  const last = pods.findLast((pod) => pod.phase === 'Failed')?.obstacle;
  const quote = last?.exitCode ? `The container “${last.container}” exited with code ${last.exitCode}.` : job.complaint;
  if (job.failure) {
    const { why, remedy } = interpret(JOB_FAILURES, job.failure);
    return { why: `The Job has failed: ${why}.`, remedy: `${remedy}, then create it afresh.`, quote };
  }
  if (job.complete) return null;
  if (job.suspended) return heldOnPurpose(job, 'suspend', 'The Job is suspended, so it runs no pods.');
  const wanted = Math.min(job.parallelism, job.completions - job.succeeded);
  if (job.active) return job.active < wanted && lastRefusal(job, scene);
  if (job.manager) return { why: `The Job is left to ${job.manager}.`, remedy: 'Run that controller.', mild: true };
  if (!job.parallelism) return { why: 'Its parallelism is 0, so it runs no pods.', remedy: 'Raise it.', mild: true };
  const backOff = `After ${counted(job.failed, 'failure')} it backs off before the next try`;
  const waiting = stoppedClock(scene, backOff) ?? { why: `${backOff}.`, remedy: 'Read the pod’s log.', mild: true };
  return pausedController(scene, 'job') ?? lastRefusal(job, scene) ?? (job.failed > 0 && { ...waiting, quote });
}

/** @param {Job} job @param {Scene} scene */
export function jobTroubles(job, scene) {
  const pods = scene.ownedBy(job, 'Pod');
  return found(...podTroubles(living(pods), scene), jobTrouble(job, pods, scene), heldByFinalizer(job));
}

/** @param {CronJob} cronJob @param {Job[]} jobs Newest first. @param {Scene} scene */
export function cronJobTroubles(cronJob, jobs, scene) {
  const running = jobs.filter((job) => !job.complete && !job.failure);
  const ofJobs = [...new Set([...jobs.slice(0, 1), ...running])]
    .flatMap((job) => jobTroubles(job, scene).map((trouble) => ({ subject: `job ${job.name}`, ...trouble })));
  const missed = scene.warning(cronJob, 'FailedCreate', 'MissSchedule', 'InvalidSchedule', 'UnknownTimeZone');
  const recent = missed && missed.time > cronJob.lastRun;
  return found(
    cronJob.suspended && heldOnPurpose(cronJob, 'suspend', 'The CronJob is suspended, so it starts no runs.'),
    ...ofJobs,
    recent && (missed.reason === 'FailedCreate' ? refusal(missed.message, 'Job') : { quote: missed.message,
      why: 'A run was not started.', remedy: 'Check schedule, timeZone and startingDeadlineSeconds.' }),
    cronJob.concurrency === 'Forbid' && running.length > 0 && { mild: true,
      why: `Under the policy Forbid, no run starts until ${running[0].name} has ended.`,
      remedy: 'Wait, or delete that Job.' },
    pausedController(scene, 'cronjob'),
    heldByFinalizer(cronJob));
}

/** @param {Namespace} namespace @param {Scene} scene */
export function namespaceTroubles(namespace, scene) {
  if (!namespace.deleting) return [];
  return [pausedController(scene, 'namespace') ?? heldByFinalizer(namespace) ?? { quote: namespace.remains,
    why: 'The namespace is being deleted, and waits until all that is in it has gone.',
    remedy: 'Run the controllers that remove the finalizers of what is left, or remove those yourself.' }];
}
