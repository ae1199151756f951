// What the page knows. Views read it; whoever changes it calls update, which draws at most once a frame.

import { Cluster } from './cluster.js';
import { route } from './router.js';

/** @typedef {{command: string, output: string, warnings: string[], error: string}} Outcome */
/**
 * @typedef {{clock: {now: string, mode: string}, controllers: {name: string, paused: boolean, due: number}[],
 *   snapshots: string[], fixes: boolean}} Controls
 */

export const state = {
  cluster: new Cluster(),
  /** @type {Controls | null} Null until the cluster first answers. */
  controls: null,
  /** @type {'connecting' | 'live' | 'lost'} */
  connection: 'connecting',
  lostBecause: '',
  /** The one that is drawn and acted in: the address's, or the lesson's. */
  namespace: '',
  /** The resourceVersion being looked at. Infinity follows the cluster. */
  version: Infinity,
  busy: false,
  /** @type {Outcome[]} What the last control did. */
  outcomes: [],
};

/** The view by node takes in every namespace. @returns {import('./cluster.js').Scope} */
export const scope = () => (route.query.by === 'node' ? null : state.namespace);

let draw = () => {};
let requested = false;
let held = false;

/** Nothing is drawn while `hold` is true. @param {boolean} hold */
export function holdStill(hold) {
  held = hold;
  update();
}

/** @param {() => void} render */
export function drawWith(render) {
  draw = render;
  update();
}

/** @param {Partial<typeof state>} changes */
export function update(changes = {}) {
  Object.assign(state, changes);
  if (requested) return;
  requested = true;
  requestAnimationFrame(() => {
    requested = false;
    if (!held) draw();
  });
}
