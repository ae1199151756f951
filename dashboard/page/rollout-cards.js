// Deployments, StatefulSets and DaemonSets, drawn: their revisions, and the pods of each.

import { h } from './dom.js';
import { figure, isStuck, revisionRows, stuckBadge } from './picture.js';
import { groupBy } from './scene.js';
import { claimLine, MOST_SLOTS, podSlots, slot, slotsView } from './slots.js';
import { claimTroubles } from './stuck-pods.js';
import {
  daemonSetTroubles, deploymentTroubles, firstUnready, isRolledOut, reference, statefulSetTroubles,
} from './stuck-workloads.js';
import { badge, button, counted, icon } from './widgets.js';

/** @import {Child} from './dom.js' */
/** @import {Card} from './picture.js' */
/** @import {Budget, Claim, Pod} from './pod-facts.js' */
/** @import {Scene} from './scene.js' */
/** @import {Trouble} from './stuck-pods.js' */
/** @import {Rolled} from './stuck-workloads.js' */
/** @import {Autoscaler, DaemonSet, Deployment, StatefulSet} from './workload-facts.js' */
/**
 * @typedef {object} Choice Which workload the charts and the controls are for.
 * @property {string} chosen Such as "deployment/web".
 * @property {(workload: Rolled) => (() => void) | null} chooser Null if choosing it would change nothing.
 * @property {Child} charts
 */

/** @param {Rolled} workload @param {Trouble[]} troubles */
function standing(workload, troubles) {
  const { replicas, updated, total } = workload;
  if (workload.deleting) return badge('busy', 'down', 'Terminating');
  if ('paused' in workload && workload.paused) return badge('plain', 'pause', 'Paused');
  if (workload.observed < workload.generation) return badge('busy', 'dots', 'Waiting for the controller');
  if (workload.trouble) return badge('bad', 'alert', workload.trouble);
  if (isRolledOut(workload)) return badge('good', 'check', 'Rolled out');
  if (isStuck(troubles)) return stuckBadge();
  return badge('busy', 'turn', updated < total || updated < replicas ? 'Rolling out' : 'Converging');
}

/** @param {Autoscaler} autoscaler */
function autoscalerRow({ name, least, most, desired, goal, measured, trouble }) {
  return h('p.aside.autoscaler', {}, icon('gauge'),
    h('b', {}, `Autoscaler ${name}`),
    h('span', {}, `${least} to ${most} replicas`),
    goal !== null && h('span', {}, `CPU ${measured === null ? 'unknown' : `${measured}%`}, target ${goal}%`),
    trouble ? badge('bad', 'alert', trouble) : h('span', {}, `wants ${desired}`));
}

/** @param {Budget} budget @param {string} label */
export function budgetRow({ uid, healthy, needed, allowed }, label) {
  return h('p.aside', { key: uid }, icon('shield'),
    h('b', {}, label),
    h('span', {}, `${healthy} healthy, needs ${needed}`),
    h('span', {}, `allows ${counted(allowed, 'eviction')}`));
}

/**
 * @param {Rolled} workload @param {Scene} scene @param {Choice} choice @param {Trouble[]} troubles
 * @param {() => {pod: Pod | undefined, last: Child, body: Child[]}} draw Any pod, the last figure, and all below.
 * @returns {Card}
 */
function rolloutCard(workload, scene, choice, troubles, draw) {
  const { kind, name, generation, observed, replicas, available, cause } = workload;
  return { key: reference(workload), kind, name, troubles, draw() {
    const { pod, last, body } = draw();
    const choose = choice.chooser(workload);
    const autoscaler = scene.autoscalerOf(workload);
    const behind = observed < generation;
    const label = kind === 'Deployment' ? 'Chart and control' : 'Control';
    return {
      badges: [
        standing(workload, troubles),
        'pendingRollback' in workload && workload.pendingRollback && badge('busy', 'back', 'rollbackTo is pending'),
        workload.fixesOff && badge('plain', 'alert', 'Fixes off: as on Kubernetes'),
        choose && button({ class: 'select', 'aria-label': `${label} ${name}`, onclick: choose }, label),
      ],
      body: [
        cause && h('p.cause', {}, cause),
        h('dl.figures', {},
          figure(kind === 'DaemonSet' ? 'nodes' : 'replicas', replicas),
          figure('available', available),
          figure('generation', generation),
          figure('observedGeneration', [observed, behind && h('small', {}, ' behind')], behind ? 'behind' : ''),
          last),
        autoscaler && autoscalerRow(autoscaler),
        pod && scene.budgetsOf(pod).map((budget) => budgetRow(budget, `Budget ${budget.name}`)),
        ...body,
        reference(workload) === choice.chosen && choice.charts,
      ],
    };
  } };
}

/** @param {Deployment} deployment @param {Scene} scene @param {Choice} choice */
export function deploymentCard(deployment, scene, choice) {
  const { strategy, floor, ceiling, revision } = deployment;
  return rolloutCard(deployment, scene, choice, deploymentTroubles(deployment, scene), () => {
    const rows = scene.revisionsOf(deployment)
      .map((set) => ({ ...set, pods: scene.ownedBy(set, 'Pod'), current: set.revision === revision }));
    return {
      pod: rows.find(({ pods }) => pods.length)?.pods[0],
      last: strategy === 'Recreate' ? figure('strategy', strategy) : figure('rollout bounds', `${floor} to ${ceiling}`),
      body: [
        ...revisionRows(rows, 'ReplicaSet'),
        !rows.length && h('p.quiet', {}, 'No ReplicaSet yet. Making one is the deployment controller’s job.'),
      ],
    };
  });
}

/** @param {StatefulSet | DaemonSet} set @param {Scene} scene */
function controllerRevisionRows(set, scene) {
  const byRevision = groupBy(scene.ownedBy(set, 'Pod'), (pod) => scene.revisionOf(pod)?.uid ?? '');
  return revisionRows(scene.revisionsOf(set).map((revision, place) => {
    const pods = byRevision.get(revision.uid) ?? [];
    const ready = pods.filter(({ state }) => state === 'ready').length;
    return { ...revision, pods, ready, replicas: pods.length, current: place === 0 };
  }), 'revision');
}

/** @param {StatefulSet} set @param {Map<string, Claim[]>} claims @param {Scene} scene */
function ordinalsView(set, claims, scene) {
  const { name, first, replicas } = set;
  const end = first + replicas;
  const pods = new Map(scene.ownedBy(set, 'Pod').map((pod) => [Number(pod.name.slice(name.length + 1)), pod]));
  const surplus = [...new Set([...pods.keys(), ...claims.keys()].map(Number))]
    .filter((each) => each < first || each >= end);
  // Of many, those around the one that the set waits for.
  const awaited = firstUnready(set, scene);
  const start = awaited === end ? first : Math.max(first, Math.min(awaited - MOST_SLOTS / 2, end - MOST_SLOTS));
  const wanted = Array.from({ length: Math.min(MOST_SLOTS, replicas) }, (_, place) => start + place);
  const shown = [...wanted, ...surplus.sort((a, b) => a - b).slice(0, MOST_SLOTS / 2)].sort((a, b) => a - b);
  const slots = shown.map((ordinal) => slot(`${name}-${ordinal}`, pods.get(ordinal), scene,
    claims.get(String(ordinal))?.map(claimLine),
    !wanted.includes(ordinal) && h('span.name', {}, pods.has(ordinal) ? 'To be removed' : 'Kept for its return')));
  return slotsView('Ordinals', slots, replicas + surplus.length);
}

/** @param {StatefulSet} set @param {Scene} scene @param {Choice} choice */
export function statefulSetCard(set, scene, choice) {
  const claims = scene.claimsByOrdinal(set);
  const pods = scene.ownedBy(set, 'Pod');
  const idle = [...claims.values()].flat().filter((claim) => !scene.usersOf(claim).length);
  const troubles = [...statefulSetTroubles(set, scene), ...claimTroubles(idle, scene)];
  return rolloutCard(set, scene, choice, troubles, () => ({
    pod: pods[0],
    last: figure('order', set.ordered ? 'One by one' : 'Parallel'),
    body: [...controllerRevisionRows(set, scene), ordinalsView(set, claims, scene)],
  }));
}

/** @param {DaemonSet} set @param {Scene} scene @param {Choice} choice */
export function daemonSetCard(set, scene, choice) {
  const pods = scene.ownedBy(set, 'Pod');
  return rolloutCard(set, scene, choice, daemonSetTroubles(set, scene), () => ({
    pod: pods[0],
    last: figure('updated', set.updated),
    body: [...controllerRevisionRows(set, scene), podSlots(pods, (pod) => pod.node || pod.name, scene)],
  }));
}
