// Pods drawn one by one, where each has a name that matters: an ordinal's, a node's, or its own.

import { h } from './dom.js';
import { colourOf, podTile } from './picture.js';
import { byName } from './scene.js';
import { icon } from './widgets.js';

/** @import {Child} from './dom.js' */
/** @import {Claim, Pod} from './pod-facts.js' */
/** @import {Scene} from './scene.js' */

export const MOST_SLOTS = 12;

/** @param {Claim} claim */
export function claimLine({ name, phase, size, deleting }) {
  return h('span.claim', { class: phase === 'Bound' && !deleting ? '' : 'unbound' }, icon('disk'),
    h('span', {}, `${name} · ${size}\u00a0${deleting ? 'Terminating' : phase}`));
}

/**
 * A place for one pod, in its revision's colour.
 * @param {string} name @param {Pod | undefined} pod @param {Scene} scene @param {Child[]} notes
 */
export function slot(name, pod, scene, ...notes) {
  const revision = pod && scene.revisionOf(pod);
  const facts = [pod?.detail ?? 'No pod', revision && `rev\u00a0${revision.revision}`, pod?.node !== name && pod?.node];
  return h(`li.slot.${revision || !pod ? colourOf(revision) : 'colour-0'}`, { class: pod ? '' : 'vacant' },
    pod ? podTile(pod.state, pod.name) : h('span.pod'),
    h('div.about', {}, h('b', {}, name), h('span.name', {}, facts.filter(Boolean).join(' · ')), ...notes));
}

/** @param {string} label @param {Child[]} slots @param {number} count Of all, drawn or not. */
export function slotsView(label, slots, count) {
  return count > 0 && [
    h('ol.slots', { 'aria-label': label }, ...slots),
    count > slots.length && h('p.quiet', {}, `${slots.length} of ${count.toLocaleString('en')} are drawn one by one.`),
  ];
}

/**
 * Where they are many, those most worth a look.
 * @param {Pod[]} pods @param {(pod: Pod) => string} nameOf @param {Scene} scene
 */
export function podSlots(pods, nameOf, scene) {
  const calm = (/** @type {Pod} */ pod) => Number(pod.state === 'ready' || pod.state === 'finished');
  const slots = pods.toSorted((a, b) => calm(a) - calm(b)).slice(0, MOST_SLOTS)
    .map((pod) => ({ pod, name: nameOf(pod) })).sort(byName)
    .map(({ pod, name }) => slot(name, pod, scene, scene.claimsOf(pod).map(claimLine)));
  return slotsView('Pods', slots, pods.length);
}
