// The controls, in groups that each show a command.

import { h } from './dom.js';
import { offers } from './offers.js';
import { autoscalerFor, loadedService } from './samples.js';
import { state, update } from './state.js';
import { reference } from './stuck-workloads.js';
import { candidatesIn, choose, target } from './target.js';
import { icon, menu } from './widgets.js';

/** @import {Action} from './actions.js' */
/** @import {Child, Props} from './dom.js' */
/** @import {Offer} from './offers.js' */
/** @import {Scene} from './scene.js' */
/** @import {Controls} from './state.js' */
/** @import {Rolled} from './stuck-workloads.js' */
/** @import {Deployment} from './workload-facts.js' */
/** @typedef {{name: string, revision: number, images: string[], healthy: boolean}[]} Revisions Newest first. */

const DESIGNS = ['subresource', 'spec-field', 'subresource-deferred', 'client', 'resize'];
const DESIGNS_FOR_SETS = ['subresource', 'client'];

/** What has been typed and chosen. */
const form = { replicas: '6', load: '600', design: DESIGNS[0], goal: '0', by: '1m', snapshot: 'checkpoint' };

/** @param {keyof typeof form} name @returns {(value: string) => void} */
const setter = (name) => (value) => {
  form[name] = value;
  update();
};

/** @param {keyof typeof form} name @param {string} label @param {Props} props */
function field(name, label, props = {}) {
  const oninput = (/** @type {any} */ event) => setter(name)(event.target.value);
  return h('input', { 'aria-label': label, value: form[name], oninput, autocomplete: 'off', ...props });
}

/** @param {string} title @param {number} lines Room for the command. @param {(offer: Offer) => Child[]} body */
function group(title, lines, body) {
  return h('section.control', { key: title, 'aria-label': title, vars: { lines } },
    h('h3', {}, title), ...offers(title, body));
}

/** @param {Child[]} children */
const row = (...children) => h('div.row', {}, ...children);

/**
 * An image of the same repository, with a number that no revision has used.
 * @param {Rolled} workload @param {Revisions} revisions
 */
function nextImage({ containers }, revisions) {
  const images = [...containers.map(({ image }) => image), ...revisions.flatMap((revision) => revision.images)];
  const numbers = images.map((image) => Number(/:v?(\d{1,9})[^/]*$/.exec(image)?.[1] ?? 0));
  return `${images[0].replace(/(:[^/@]*)?(@.*)?$/, '')}:${Math.max(...numbers) + 1}`;
}

/** @param {Rolled} workload @param {Revisions} revisions */
function release(workload, revisions) {
  const next = nextImage(workload, revisions);
  /** @param {string} image */
  const ship = (image) => [{ ship: reference(workload), container: workload.containers[0].name, image }];
  return group('Ship a version', 3, (offer) => [row(
    offer('good', ship(next), [icon('check'), 'Good'], { class: 'primary wide' }),
    offer('broken', ship(`${next}-crash-loop`), [icon('cross'), 'Broken'], { class: 'wide' }))]);
}

/**
 * @param {Rolled} workload @param {Revisions} revisions @param {string} design @param {string} goal
 * @returns {Action[]}
 */
function rollbackActions(workload, revisions, design, goal) {
  const revision = Number(goal);
  if (design !== 'resize') {
    return [{ undo: reference(workload), via: design, ...goal === 'healthy' ? { lastHealthy: true } : { revision } }];
  }
  const [current, ...older] = revisions;
  const old = older.find((set) => (goal === 'healthy' ? set.healthy : !revision || set.revision === revision));
  if (!old) return [];
  return [
    { scale: `replicaset/${old.name}`, replicas: workload.replicas },
    { scale: `replicaset/${current.name}`, replicas: 0 },
  ];
}

/** @param {Rolled} workload @param {Revisions} revisions */
function rollback(workload, revisions) {
  /** @type {[string, string][]} */
  const goals = [['0', 'Previous revision'], ['healthy', 'Last healthy']];
  for (const { revision } of revisions.slice(1)) goals.push([String(revision), `Revision ${revision}`]);
  const goal = goals.some(([value]) => value === form.goal) ? form.goal : '0';
  const designs = workload.kind === 'Deployment' ? DESIGNS : DESIGNS_FOR_SETS;
  const design = designs.includes(form.design) ? form.design : designs[0];
  return group('Roll back', 3, (offer) => [
    row(menu('Rollback design', designs.map((name) => [name, `Design: ${name}`]), design, setter('design'))),
    row(menu('Rollback target', goals, goal, setter('goal')),
      offer('Roll back', rollbackActions(workload, revisions, design, goal))),
  ]);
}

/** @param {Deployment} deployment @param {Scene} scene @param {Offer} offer */
function loadRows(deployment, scene, offer) {
  const { name, namespace, labels, replicas } = deployment;
  const { service, autoscaler } = scene.workloadOf(deployment);
  // An apply would take over an object that has the name already.
  const namesake = scene.named('Service', name, namespace);
  let freeName = name;
  for (let n = 2; scene.named('HorizontalPodAutoscaler', freeName, namespace); n++) freeName = `${name}-${n}`;

  const load = `${Number(form.load)}m`;
  const loaded = service ?? namesake;
  const loading = loaded
    ? { annotate: reference(loaded), with: { 'sim.skiff/load': load } }
    : { apply: loadedService(name, labels, load) };
  const autoscaling = [{ apply: autoscalerFor(freeName, name, replicas) }];
  return [
    row(field('load', 'Load in millicores', { type: 'number', min: 0, step: 100 }), h('span.unit', {}, 'millicores'),
      offer('Set load', [loading])),
    !service && namesake && h('p.quiet', {}, `The Service ${name} selects other pods, which get its load.`),
    !autoscaler && row(offer('autoscale', autoscaling, 'Add an autoscaler', { class: 'wide' })),
  ];
}

/** @param {Rolled} workload @param {Scene} scene */
function size(workload, scene) {
  const scaling = form.replicas ? [{ scale: reference(workload), replicas: Number(form.replicas) }] : [];
  return group(workload.kind === 'Deployment' ? 'Size and load' : 'Size', 3, (offer) => [
    row(field('replicas', 'Replicas', { type: 'number', min: 0 }), h('span.unit', {}, 'replicas'),
      offer('Scale', scaling)),
    workload.kind === 'Deployment' && loadRows(workload, scene, offer),
  ]);
}

/** @param {Controls} controls */
function controllers(controls) {
  return group('Controllers', 2, (offer) => controls.controllers.map(({ name, paused, due }) => {
    const verb = paused ? 'Resume' : 'Pause';
    const named = (/** @type {string} */ label) => ({ class: 'square', 'aria-label': label, title: label });
    return h('div.row.controller-row', { key: name },
      h('span.name', { title: name }, name),
      h('span.mode', { class: paused ? 'paused' : '' }, paused ? `paused, ${due} due` : 'running'),
      offer(name, [{ [verb.toLowerCase()]: name }], icon(paused ? 'play' : 'pause'), named(`${verb} ${name}`)),
      offer(`step ${name}`, paused ? [{ step: name }] : [], icon('step'), named(`Step ${name}`)));
  }));
}

/** @param {Controls} controls */
function clock(controls) {
  /** @type {[string, string][]} */
  const spans = [['5s', '5 seconds'], ['15s', '15 seconds'], ['1m', '1 minute'], ['5m', '5 minutes'], ['1h', '1 hour']];
  return group('Clock', 1, (offer) => [
    row(menu('Time to advance', spans, form.by, setter('by')), offer('Advance', [{ advance: form.by }])),
    controls.clock.mode === 'manual' && h('p.quiet', {}, 'It stands still until you advance it.'),
  ]);
}

/** @param {Controls} controls */
function snapshots(controls) {
  return group('Snapshots', 2, (offer) => [
    row(field('snapshot', 'Snapshot name'), offer('Save', form.snapshot ? [{ snapshot: form.snapshot }] : [])),
    ...controls.snapshots.map((name) => h('div.row', { key: name },
      h('span.name', { title: name }, name),
      offer(`restore ${name}`, [{ restore: name }], 'Restore', { 'aria-label': `Restore ${name}` }))),
  ]);
}

/** @param {Scene} scene */
function workloadControls(scene) {
  const candidates = candidatesIn(scene);
  const workload = candidates.find((each) => reference(each) === target());
  /** @type {[string, string][]} */
  const choices = candidates.map((each) => [reference(each), `${each.kind} ${each.name}`]);
  if (!workload) choices.unshift([target(), `${target()} is gone`]);
  const revisions = workload ? scene.revisionsOf(workload) : [];
  return [
    candidates.length > 0 && menu('Workload to control', choices, target(), choose),
    ...workload ? [release(workload, revisions), rollback(workload, revisions)] : [],
    workload && workload.kind !== 'DaemonSet' && size(workload, scene),
  ];
}

/** @param {Scene | null} scene The namespace as it is now. Null for only the cluster's own controls. */
export function controlsPanel(scene) {
  return h('div.panel', { key: 'controls' },
    h('h2', {}, 'Controls'),
    scene && workloadControls(scene),
    state.controls && [clock(state.controls), controllers(state.controls), snapshots(state.controls)]);
}
