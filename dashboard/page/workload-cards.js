// A namespace as cards, on which each pod and each claim has a place.

import { h } from './dom.js';
import { figure, fraction, isStuck, podsView, stuckBadge } from './picture.js';
import { daemonSetCard, deploymentCard, statefulSetCard } from './rollout-cards.js';
import { byName, groupBy } from './scene.js';
import { claimLine, MOST_SLOTS, podSlots, slotsView } from './slots.js';
import { claimTroubles, podTroubles } from './stuck-pods.js';
import { cronJobTroubles, jobTroubles, replicaSetTroubles } from './stuck-workloads.js';
import { badge, counted, timeOfDay } from './widgets.js';

/** @import {Card} from './picture.js' */
/** @import {Claim, Pod} from './pod-facts.js' */
/** @import {Choice} from './rollout-cards.js' */
/** @import {Scene} from './scene.js' */
/** @import {Thing} from './things.js' */
/** @import {CronJob, Job, ReplicaSet} from './workload-facts.js' */

const MOST_RUNS = 5;
const MOST_CLAIMS = 24;

/** @param {Job} job */
function jobBadge({ complete, failure, suspended, active }) {
  if (failure) return badge('bad', 'cross', 'Failed');
  if (complete) return badge('good', 'check', 'Complete');
  if (suspended) return badge('plain', 'pause', 'Suspended');
  return active ? badge('busy', 'turn', 'Running') : badge('busy', 'dots', 'Waiting');
}

/** @param {Job | ReplicaSet} owner @param {Scene} scene @param {import('./dom.js').Child} note */
function ownerRow(owner, scene, note = null) {
  return h('li.set.unnumbered.colour-0', { key: owner.uid },
    h('div.about', {}, h('span.images', {}, owner.images.join(' + ')), note),
    podsView(scene.ownedBy(owner, 'Pod')),
    owner.kind === 'Job'
      ? fraction(owner.succeeded, owner.completions, 'done')
      : fraction(owner.ready, owner.replicas, 'ready'));
}

/** @param {Job} job @param {Scene} scene @returns {Card} */
function jobCard(job, scene) {
  const note = job.failed > 0 && h('span.name', {}, counted(job.failed, 'failure'));
  const draw = () => ({ badges: [jobBadge(job)], body: [h('ol.sets', {}, ownerRow(job, scene, note))] });
  return { key: job.uid, kind: job.kind, name: job.name, troubles: jobTroubles(job, scene), draw };
}

/** @param {CronJob} cronJob @param {Scene} scene @returns {Card} */
function cronJobCard(cronJob, scene) {
  const { uid, kind, name, schedule, zone, suspended, concurrency, lastRun } = cronJob;
  const jobs = scene.ownedBy(cronJob, 'Job').toSorted((a, b) => b.created - a.created || byName(b, a));
  const draw = () => ({
    badges: [suspended ? badge('plain', 'pause', 'Suspended') : badge('good', 'clock', 'Scheduled')],
    body: [
      h('dl.figures', {},
        figure(`schedule, in ${zone}`, h('code', {}, schedule)),
        figure('last run, in UTC', lastRun ? timeOfDay(lastRun) : 'None'),
        figure('concurrency', concurrency)),
      jobs.length > 0 && h('ol.sets', { 'aria-label': 'Jobs' }, jobs.slice(0, MOST_RUNS)
        .map((job) => ownerRow(job, scene, h('span.name', {}, `${job.name} `, jobBadge(job))))),
      jobs.length > MOST_RUNS && h('p.quiet', {}, `And ${counted(jobs.length - MOST_RUNS, 'older Job')}.`),
    ],
  });
  return { key: uid, kind, name, troubles: cronJobTroubles(cronJob, jobs, scene), draw };
}

/** @param {ReplicaSet} set @param {Scene} scene @returns {Card} */
function replicaSetCard(set, scene) {
  const troubles = replicaSetTroubles(set, scene);
  const note = set.owner && h('span.name', {}, `of the ${set.ownerKind} ${set.ownerName}`);
  const draw = () => ({
    badges: [isStuck(troubles) && stuckBadge()],
    body: [h('ol.sets', {}, ownerRow(set, scene, note))],
  });
  return { key: set.uid, kind: set.kind, name: set.name, troubles, draw };
}

/** Of one owner that has no card of its own, or of none. @param {Pod[]} pods @param {Scene} scene @returns {Card} */
function podsCard(pods, scene) {
  const [{ owner, ownerKind, ownerName }] = pods;
  const troubles = podTroubles(pods, scene);
  const draw = () => ({
    badges: [isStuck(troubles) && stuckBadge()],
    body: [
      !owner && h('p.quiet', {}, 'No controller owns them, so one that is deleted or evicted is not replaced.'),
      pods.length > MOST_SLOTS && h('div.colour-0', {}, podsView(pods)),
      podSlots(pods, (pod) => pod.name, scene),
    ],
  });
  return { key: `pods of ${owner}`, kind: ownerKind, name: ownerName || 'Bare pods', troubles, draw };
}

/** @param {Claim[]} claims @param {Scene} scene @returns {Card} */
function claimsCard(claims, scene) {
  const isIdle = (/** @type {Claim} */ claim) => !scene.usersOf(claim).length;
  const troubles = claimTroubles(claims.filter(isIdle), scene);
  const slots = claims.slice(0, MOST_CLAIMS).map((claim) => h('li.slot.colour-none', {}, h('div.about', {},
    claimLine(claim), isIdle(claim) && h('span.name', {}, 'No pod uses it'))));
  const draw = () => ({ body: [slotsView('Claims', slots, claims.length)] });
  return { key: 'claims', kind: '', name: 'Claims', troubles, draw };
}

/** @param {Scene} scene @param {Choice} choice @returns {Card[]} */
export function workloadCards(scene, choice) {
  /** @template {Thing['kind']} K @param {K} kind @param {Thing['kind'][]} owners Whose cards draw what they own. */
  const loose = (kind, ...owners) => scene.all(kind)
    .filter(({ owner }) => !owners.some((each) => scene.things.get(owner)?.kind === each)).sort(byName);
  const pods = groupBy(loose('Pod', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'), ({ owner }) => owner);
  const ofSets = new Set(scene.all('StatefulSet').flatMap((set) => [...scene.claimsByOrdinal(set).values()].flat()));
  const claims = loose('PersistentVolumeClaim').filter((claim) => !ofSets.has(claim));
  return [
    ...loose('Deployment').map((deployment) => deploymentCard(deployment, scene, choice)),
    ...loose('StatefulSet').map((set) => statefulSetCard(set, scene, choice)),
    ...loose('DaemonSet').map((set) => daemonSetCard(set, scene, choice)),
    ...loose('CronJob').map((cronJob) => cronJobCard(cronJob, scene)),
    ...loose('Job', 'CronJob').map((job) => jobCard(job, scene)),
    ...loose('ReplicaSet', 'Deployment').map((set) => replicaSetCard(set, scene)),
    ...[...pods.values()].map((group) => podsCard(group, scene)),
    ...claims.length ? [claimsCard(claims, scene)] : [],
  ];
}
