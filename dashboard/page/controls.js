// The controls. Each group shows the command of the button last pointed at or focused.

import { commandFor, perform } from './actions.js';
import { h } from './dom.js';
import { autoscalerFor, loadedService } from './samples.js';
import { state, update } from './state.js';
import { button, command, icon, menu } from './widgets.js';

/** @import {Action} from './actions.js' */
/** @import {Workload} from './cluster.js' */
/** @import {Child, Props} from './dom.js' */
/** @import {Controls} from './state.js' */
/** @typedef {(id: string, actions: Action[], label?: Child, props?: Props) => Child} Offer Makes a button. */

const DESIGNS = ['subresource', 'spec-field', 'subresource-deferred', 'client', 'resize'];

/** What has been typed and chosen. */
const form = { replicas: '6', load: '600', design: DESIGNS[0], target: '0', by: '1m', snapshot: 'checkpoint' };
/** @type {Map<string, string>} By group, the button whose command is shown. */
const pointedAt = new Map();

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
  /** @type {Map<string, Action[]>} */
  const offered = new Map();
  const rows = body((id, actions, label = id, props = {}) => {
    offered.set(id, actions);
    const point = () => {
      pointedAt.set(title, id);
      update();
    };
    const unavailable = state.connection !== 'live' || !actions.length;
    const onclick = () => perform(actions);
    return button({ onclick, onfocus: point, onmouseenter: point, unavailable, ...props }, label);
  });
  const shown = offered.get(pointedAt.get(title) ?? '') ?? [...offered.values()][0] ?? [];
  return h('section.control', { key: title, 'aria-label': title, vars: { lines } },
    h('h3', {}, title), ...rows, shown.length > 0 && command(commandFor(shown)));
}

/** @param {Child[]} children */
const row = (...children) => h('div.row', {}, ...children);

/** An image of the same repository, with a number that no revision has used. @param {Workload} workload */
function nextImage({ deployment, sets }) {
  const images = [...deployment.containers.map(({ image }) => image), ...sets.flatMap((set) => set.images)];
  const numbers = images.map((image) => Number(/:v?(\d{1,9})[^/]*$/.exec(image)?.[1] ?? 0));
  return `${images[0].replace(/(:[^/@]*)?(@.*)?$/, '')}:${Math.max(...numbers) + 1}`;
}

/** @param {Workload} workload */
function release(workload) {
  const { name, containers } = workload.deployment;
  /** @param {string} image */
  const ship = (image) => [{ ship: `deployment/${name}`, container: containers[0].name, image }];
  return group('Ship a version', 3, (offer) => [row(
    offer('good', ship(nextImage(workload)), [icon('check'), 'Good'], { class: 'primary wide' }),
    offer('broken', ship(`${nextImage(workload)}-crash-loop`), [icon('cross'), 'Broken'], { class: 'wide' }))]);
}

/** @param {Workload} workload @param {string} target @returns {Action[]} */
function rollbackActions({ deployment, sets }, target) {
  const revision = Number(target);
  if (form.design !== 'resize') {
    const choice = target === 'healthy' ? { lastHealthy: true } : { revision };
    return [{ undo: `deployment/${deployment.name}`, via: form.design, ...choice }];
  }
  const [current, ...older] = sets;
  const old = older.find((set) => (target === 'healthy' ? set.healthy : !revision || set.revision === revision));
  if (!old) return [];
  return [
    { scale: `replicaset/${old.name}`, replicas: deployment.replicas },
    { scale: `replicaset/${current.name}`, replicas: 0 },
  ];
}

/** @param {Workload} workload */
function rollback(workload) {
  /** @type {[string, string][]} */
  const targets = [['0', 'Previous revision'], ['healthy', 'Last healthy']];
  for (const { revision } of workload.sets.slice(1)) targets.push([String(revision), `Revision ${revision}`]);
  const target = targets.some(([value]) => value === form.target) ? form.target : '0';
  return group('Roll back', 3, (offer) => [
    row(menu('Rollback design', DESIGNS.map((name) => [name, `Design: ${name}`]), form.design, setter('design'))),
    row(menu('Rollback target', targets, target, setter('target')),
      offer('Roll back', rollbackActions(workload, target))),
  ]);
}

/** @param {Workload} workload */
function size({ deployment, service, autoscaler }) {
  const { name, labels, replicas } = deployment;
  const load = `${Number(form.load)}m`;
  const loading = service
    ? { annotate: `service/${service.name}`, with: { 'sim.skiff/load': load } }
    : { apply: loadedService(name, labels, load) };
  const scaling = form.replicas ? [{ scale: `deployment/${name}`, replicas: Number(form.replicas) }] : [];
  const autoscaling = [{ apply: autoscalerFor(name, replicas) }];
  return group('Size and load', 3, (offer) => [
    row(field('replicas', 'Replicas', { type: 'number', min: 0 }), h('span.unit', {}, 'replicas'),
      offer('Scale', scaling)),
    row(field('load', 'Load in millicores', { type: 'number', min: 0, step: 100 }), h('span.unit', {}, 'millicores'),
      offer('Set load', [loading])),
    !autoscaler && row(offer('autoscale', autoscaling, 'Add an autoscaler', { class: 'wide' })),
  ]);
}

/** @param {Controls} controls */
function controllers(controls) {
  return group('Controllers', 2, (offer) => controls.controllers.map(({ name, paused, due }) => {
    const verb = paused ? 'Resume' : 'Pause';
    const named = (/** @type {string} */ label) => ({ class: 'square', 'aria-label': label, title: label });
    return h('div.row.controller-row', { key: name },
      h('span.name', {}, name),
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
    ...controls.snapshots.map((name) => row(
      h('span.name', {}, name),
      offer(`restore ${name}`, [{ restore: name }], 'Restore', { 'aria-label': `Restore ${name}` }))),
  ]);
}

/** @param {Workload | undefined} workload The selected one, as it is now. */
export function controlsPanel(workload) {
  return h('div.panel', { key: 'controls' },
    h('h2', {}, 'Controls', workload && h('small', {}, ` for ${workload.deployment.name}`)),
    workload && [release(workload), rollback(workload), size(workload)],
    state.controls && [clock(state.controls), controllers(state.controls), snapshots(state.controls)]);
}
