// A Deployment, drawn: its ReplicaSets by revision, their pods by state, and its autoscaler.

import { h } from './dom.js';
import { badge, button, counted, icon } from './widgets.js';

/** @import {Child} from './dom.js' */
/** @import {Workload} from './cluster.js' */
/** @import {Autoscaler, Deployment, Pod, PodState, ReplicaSet} from './things.js' */

const COLOURS = 6;
const MOST_TILES = 48;
const MOST_IDLE_SETS = 3;

/** @type {Record<PodState, import('./widgets.js').Icon>} In the order in which they are drawn. */
const SYMBOLS = { ready: 'check', starting: 'dots', failing: 'cross', stopping: 'down', finished: 'dash' };
const STATES = /** @type {PodState[]} */ (Object.keys(SYMBOLS));
/** @type {Record<PodState, string>} For crowds, where shape still tells the states apart. */
const MARKS = {
  ready: 'h6v6h-6z',
  starting: 'm.5 .5h5v5h-5z',
  failing: 'l6 6m0-6l-6 6',
  stopping: 'h6l-3 6z',
  finished: 'm0 3h6',
};

/** @type {Map<string, string[]>} */
const setsSeen = new Map();

/**
 * A ReplicaSet keeps its colour when a rollback gives it a new revision.
 * @param {{uid: string, owner: string}} set
 */
export function colourOf({ uid, owner }) {
  const seen = setsSeen.get(owner) ?? [];
  if (!seen.includes(uid)) setsSeen.set(owner, [...seen, uid]);
  return `colour-${(seen.includes(uid) ? seen.indexOf(uid) : seen.length) % COLOURS}`;
}

/** @param {PodState} state @param {string} title */
export function podTile(state, title) {
  return h(`span.pod.${state}`, { title }, icon(SYMBOLS[state]));
}

/** One path for each state, however many pods there are. @param {Pod[][]} groups @param {number} count */
function crowd(groups, count) {
  const columns = count > 600 ? 100 : 60;
  let place = 0;
  const paths = groups.map((pods, group) => {
    const mark = MARKS[STATES[group]];
    const marks = pods.map(() => `M${(place % columns) * 8} ${Math.floor(place++ / columns) * 8}${mark}`);
    return h(`path.${STATES[group]}`, { d: marks.join('') });
  });
  return h('svg.crowd', { viewBox: `-1 -1 ${columns * 8} ${Math.ceil(count / columns) * 8}` }, paths);
}

/** @param {Pod[]} pods */
function podsView(pods) {
  const groups = STATES.map((state) => pods.filter((pod) => pod.state === state));
  const tally = new Map();
  for (const { detail } of groups.flat()) tally.set(detail, (tally.get(detail) ?? 0) + 1);
  const words = [...tally].map(([detail, count]) => `${count.toLocaleString('en')} ${detail}`).join(' · ');
  return h('div.pods', {},
    h('div.tiles', { 'aria-hidden': true }, pods.length > MOST_TILES
      ? crowd(groups, pods.length)
      : groups.flat().map((pod) => podTile(pod.state, `${pod.name}: ${pod.detail}`))),
    h('span.tally', {}, words || 'No pods'));
}

/** @param {ReplicaSet} set @param {Pod[]} pods @param {boolean} current */
function replicaSetRow(set, pods, current) {
  const idle = !set.replicas && !pods.length;
  return h(`li.set.${colourOf(set)}`, { key: set.uid, class: idle ? 'idle' : '' },
    h('span.revision', {}, h('small', {}, 'rev '), set.revision || '?'),
    h('div.about', {},
      h('span.images', {}, set.images.join(' + ')),
      h('span.name', {}, set.name, current && h('b', {}, ' · current'), set.healthy && ' · was\u00a0healthy')),
    podsView(pods),
    h('span.count', {}, h('b', {}, set.ready), ` / ${set.replicas}`, h('small', {}, ' ready')));
}

/** @param {Deployment} deployment */
function standing(deployment) {
  const { replicas, updated, total, available } = deployment;
  if (deployment.paused) return badge('plain', 'pause', 'Paused');
  if (deployment.observed < deployment.generation) return badge('busy', 'dots', 'Waiting for the controller');
  if (deployment.trouble) return badge('bad', 'alert', deployment.trouble);
  if (updated < total || updated < replicas) return badge('busy', 'turn', 'Rolling out');
  if (available !== replicas || total !== replicas) return badge('busy', 'turn', 'Converging');
  return badge('good', 'check', 'Rolled out');
}

/** @param {string} label @param {Child} value @param {string} tone */
export function figure(label, value, tone = '') {
  return h('div', { class: tone }, h('dt', {}, label), h('dd', {}, value));
}

/** @param {Deployment} deployment */
function figures({ generation, observed, replicas, available, floor, ceiling, strategy }) {
  const behind = observed < generation;
  return h('dl.figures', {},
    figure('replicas', replicas),
    figure('available', available),
    figure('generation', generation),
    figure('observedGeneration', [observed, behind && h('small', {}, ' behind')], behind ? 'behind' : ''),
    strategy === 'Recreate' ? figure('strategy', strategy) : figure('rollout bounds', `${floor} to ${ceiling}`));
}

/** @param {Autoscaler} autoscaler */
function autoscalerRow({ name, least, most, desired, goal, measured, trouble }) {
  return h('p.autoscaler', {}, icon('gauge'),
    h('b', {}, `Autoscaler ${name}`),
    h('span', {}, `${least} to ${most} replicas`),
    goal !== null && h('span', {}, `CPU ${measured === null ? 'unknown' : `${measured}%`}, target ${goal}%`),
    trouble ? badge('bad', 'alert', trouble) : h('span', {}, `wants ${desired}`));
}

/**
 * @param {Workload} workload
 * @param {Map<string, Pod[]>} pods
 * @param {(() => void) | null} select Null if it is selected.
 * @param {Child} charts
 */
export function deploymentCard({ deployment, sets, autoscaler }, pods, select, charts) {
  sets.toReversed().forEach(colourOf);
  const idle = sets.filter((set) => !set.replicas && !pods.has(set.uid));
  const hidden = new Set(idle.slice(MOST_IDLE_SETS));
  const rows = sets.filter((set) => !hidden.has(set));
  return h('article.card.deployment', { key: deployment.uid, 'aria-label': `Deployment ${deployment.name}` },
    h('header', {},
      h('h2', {}, h('small', {}, 'Deployment '), deployment.name),
      standing(deployment),
      deployment.pendingRollback && badge('busy', 'back', 'rollbackTo is pending'),
      deployment.fixesOff && badge('plain', 'alert', 'Fixes off: as on Kubernetes'),
      select && button({ class: 'select', onclick: select }, 'Chart and control')),
    deployment.cause && h('p.cause', {}, deployment.cause),
    figures(deployment),
    autoscaler && autoscalerRow(autoscaler),
    h('ol.sets', { 'aria-label': 'ReplicaSets' },
      rows.map((set) => replicaSetRow(set, pods.get(set.uid) ?? [], set.revision === deployment.revision))),
    !sets.length && h('p.quiet', {}, 'No ReplicaSet yet. Making one is the deployment controller’s job.'),
    hidden.size > 0 && h('p.quiet', {}, `And ${counted(hidden.size, 'older ReplicaSet')} with no pods.`),
    charts);
}

export function podKey() {
  return h('p.pod-key.colour-0', {}, STATES.map((state) => h('span', {}, podTile(state, ''), state)));
}
