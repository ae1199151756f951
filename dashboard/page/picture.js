// What the cards are drawn from: pods, revisions, figures, and sentences on what is stuck.

import { h } from './dom.js';
import { offers } from './offers.js';
import { groupBy } from './scene.js';
import { update } from './state.js';
import { badge, button, counted, icon, jumpButton } from './widgets.js';

/** @import {Child} from './dom.js' */
/** @import {Pod, PodState} from './pod-facts.js' */
/** @import {Trouble} from './stuck-pods.js' */
/**
 * @typedef {object} Card
 * @property {string} key
 * @property {string} kind
 * @property {string} name
 * @property {Trouble[]} troubles
 * @property {() => {badges?: Child[], body: Child[]}} draw Not called for a card that is left out.
 */

const COLOURS = 6;
const MOST_TILES = 48;
const MOST_TROUBLES = 6;
const MOST_SHORTCUTS = 4;
const MOST_IDLE_REVISIONS = 3;
const CARDS_IN_A_PAGE = 24;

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

/** @type {Map<string, Map<string, number>>} By workload, the colour of each revision's object. */
const palettes = new Map();
let cardsWanted = CARDS_IN_A_PAGE;

/**
 * Gives a workload's foremost revisions a colour each, which they keep when a rollback renumbers them. No two share
 * one, so the rest are grey.
 * @param {string} owner @param {{uid: string}[]} revisions The foremost first.
 */
export function paint(owner, revisions) {
  const foremost = [...new Set(revisions.map(({ uid }) => uid))].slice(0, COLOURS);
  const palette = new Map([...palettes.get(owner) ?? []].filter(([uid]) => foremost.includes(uid)));
  const free = [...Array(COLOURS).keys()].filter((colour) => ![...palette.values()].includes(colour));
  for (const uid of foremost.reverse()) palette.set(uid, palette.get(uid) ?? free.shift() ?? 0);
  palettes.set(owner, palette);
}

/** @param {{uid: string, owner: string} | undefined} revision */
export function colourOf(revision) {
  return `colour-${(revision && palettes.get(revision.owner)?.get(revision.uid)) ?? 'none'}`;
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
export function podsView(pods) {
  const groups = STATES.map((state) => pods.filter((pod) => pod.state === state));
  const words = [...groupBy(groups.flat(), (pod) => pod.detail)]
    .map(([detail, { length }]) => `${length.toLocaleString('en')} ${detail}`).join(' · ');
  return h('div.pods', {},
    h('div.tiles', { 'aria-hidden': true }, pods.length > MOST_TILES
      ? crowd(groups, pods.length)
      : groups.flat().map((pod) => podTile(pod.state, `${pod.name}: ${pod.detail}`))),
    h('span.tally', {}, words || 'No pods'));
}

/** @param {number} done @param {number} wanted @param {string} word */
export const fraction = (done, wanted, word) => (
  h('span.count', {}, h('b', {}, done), ` / ${wanted}`, h('small', {}, ` ${word}`)));

/**
 * @typedef {{uid: string, owner: string, name: string, revision: number, images: string[], healthy: boolean,
 *   pods: Pod[], ready: number, replicas: number, current: boolean}} RevisionRow
 */

/** @param {RevisionRow} row */
const isIdle = ({ replicas, pods }) => !replicas && !pods.length;

/** @param {RevisionRow} row */
function revisionRow(row) {
  return h(`li.set.${colourOf(row)}`, { key: row.uid, class: isIdle(row) ? 'idle' : '' },
    h('span.revision', {}, h('small', {}, 'rev '), row.revision || '?'),
    h('div.about', {},
      h('span.images', {}, row.images.join(' + ')),
      h('span.name', {}, row.name, row.current && h('b', {}, ' · current'), row.healthy && ' · was\u00a0healthy')),
    podsView(row.pods),
    fraction(row.ready, row.replicas, 'ready'));
}

/** @param {RevisionRow[]} rows Newest first. @param {string} noun What holds a revision. */
export function revisionRows(rows, noun) {
  const hidden = new Set(rows.filter(isIdle).slice(MOST_IDLE_REVISIONS));
  return [
    h('ol.sets', { 'aria-label': `${noun}s` }, rows.filter((row) => !hidden.has(row)).map(revisionRow)),
    hidden.size > 0 && h('p.quiet', {}, `And ${counted(hidden.size, `older ${noun}`)} with no pods.`),
  ];
}

/** @param {string} label @param {Child} value @param {string} tone */
export function figure(label, value, tone = '') {
  return h('div', { class: tone }, h('dt', {}, label), h('dd', {}, value));
}

/** @param {Trouble[]} troubles @param {string | null} group Of the buttons that mend them. Null for no buttons. */
export function troublesView(troubles, group) {
  /** @param {Trouble} trouble */
  const view = ({ subject, why, remedy, quote, mild, fix }) => h('li.obstacle', { class: mild ? 'busy' : 'bad' },
    icon(mild ? 'clock' : 'alert'),
    h('div', {},
      h('p', {}, subject && h('span.subject', {}, `${subject}: `), h('b', {}, why), ` ${remedy}`),
      quote && h('p.quote', {}, quote),
      fix && group !== null && h('div.fix', {}, ...offers(`${group} ${why}`, (offer) => [offer(fix[0], [fix[1]])]))));
  const more = troubles.length - MOST_TROUBLES;
  return troubles.length > 0 && h('ul.obstacles', { 'aria-label': 'What is stuck' },
    troubles.toSorted((a, b) => Number(a.mild ?? 0) - Number(b.mild ?? 0)).slice(0, MOST_TROUBLES).map(view),
    more > 0 && h('li.quiet', {}, `And ${more} more.`));
}

/** @param {Trouble[]} troubles */
export const isStuck = (troubles) => troubles.some(({ mild }) => !mild);

export const stuckBadge = () => badge('bad', 'alert', 'Stuck');

/**
 * Where there are more than a page of them, those that are stuck are the last to be left out.
 * @param {Card[]} cards
 * @param {boolean} acts Whether buttons may act on the cluster.
 * @param {string} [chosen] The key of one that is never left out.
 */
export function cardsView(cards, acts, chosen) {
  const urgency = (/** @type {Card} */ card) => (card.key === chosen ? 2 : Number(isStuck(card.troubles)));
  const shown = new Set(cards.toSorted((a, b) => urgency(b) - urgency(a)).slice(0, cardsWanted));
  const onclick = () => {
    cardsWanted += CARDS_IN_A_PAGE;
    update();
  };
  const views = cards.filter((card) => shown.has(card)).map(({ key, kind, name, troubles, draw }) => {
    const { badges = [], body } = draw();
    const label = `${kind} ${name}`.trim();
    const style = ['Deployment', 'Node'].includes(kind) ? kind.toLowerCase() : '';
    return h('article.card.object', { key, id: key, class: style, tabindex: -1, 'aria-label': label },
      h('header', {}, h('h2', {}, kind && h('small', {}, `${kind} `), name), ...badges),
      troublesView(troubles, acts ? key : null),
      ...body);
  });
  const hidden = cards.length - shown.size;
  return [...views, hidden > 0 && h('p.more', { key: 'more' }, button({ onclick }, `Show more (${hidden})`))];
}

/** Leads to the cards that are stuck, which may lie far down. @param {Card[]} cards */
export function stuckShortcuts(cards) {
  const stuck = cards.length > 1 ? cards.filter(({ troubles }) => isStuck(troubles)) : [];
  const more = stuck.length - MOST_SHORTCUTS;
  return h('div.shortcuts', {}, stuck.slice(0, MOST_SHORTCUTS).map(({ key, name }) => {
    const label = `Go to ${name}, which is stuck`;
    return jumpButton(key, { key, class: 'badge bad', 'aria-label': label, title: label }, icon('alert'), name);
  }), more > 0 && h('span.quiet', {}, `and ${more} more`));
}

export function podKey() {
  return h('p.pod-key.colour-0', { key: 'key' }, STATES.map((state) => h('span', {}, podTile(state, ''), state)));
}
