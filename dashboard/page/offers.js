// Buttons that act on the cluster, with the command of the one that was last rested on, focused or pressed.

import { commandFor, perform } from './actions.js';
import { state, update } from './state.js';
import { button, command } from './widgets.js';

/** @import {Action} from './actions.js' */
/** @import {Child, Props} from './dom.js' */
/** @typedef {(id: string, actions: Action[], label?: Child, props?: Props) => Child} Offer Makes a button. */

/** A pointer that moves on sooner is on its way to somewhere else, such as the Copy button. */
const REST_MS = 300;

/** @type {Map<string, string>} By group, the button whose command is shown. */
const pointedAt = new Map();
let resting = 0;

/**
 * @param {string} group
 * @param {(offer: Offer) => Child[]} body
 * @returns {Child[]} The body, and then the command.
 */
export function offers(group, body) {
  /** @type {Map<string, Action[]>} */
  const offered = new Map();
  const rows = body((id, actions, label = id, props = {}) => {
    const unavailable = state.connection !== 'live' || !actions.length;
    if (actions.length) offered.set(id, actions);
    const point = () => {
      clearTimeout(resting);
      pointedAt.set(group, id);
      update();
    };
    const onpointermove = () => {
      clearTimeout(resting);
      resting = window.setTimeout(point, REST_MS);
    };
    const onclick = () => {
      point();
      perform(actions);
    };
    const pointing = actions.length && { onfocus: point, onpointermove, onpointerleave: () => clearTimeout(resting) };
    return button({ onclick, unavailable, ...pointing, ...props }, label);
  });
  const shown = offered.get(pointedAt.get(group) ?? '') ?? [...offered.values()][0];
  return [...rows, shown && command(commandFor(shown))];
}
