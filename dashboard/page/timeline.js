// Every write in scope: who made it, why, and what it changed. The scrubber moves the page among them.

import { isMemorable, isPerson, RESTORER } from './cluster.js';
import { h } from './dom.js';
import { scope, state, update } from './state.js';
import { badge, button, counted, icon, iconButton, timeOfDay } from './widgets.js';

/** @import {Change, Deed, Write} from './cluster.js' */

const PAGE = 40;
const CHANGES_IN_BRIEF = 2;
const VALUE_IN_BRIEF = 32;
const SYSTEM_USER = /^system:(?:serviceaccount:(?:kube-system:)?)?(.+?)(?:-controller)?$/;
const APPLY_REASON = 'server-side apply';
/** Controllers write these for each pod. */
const POD_RESOURCES = ['pods', 'endpoints', 'endpointslices', 'persistentvolumeclaims'];

/** @type {{name: string, shown: boolean, covers: (write: Write) => boolean}[]} */
const filters = [
  { name: 'Pods', shown: false, covers: (write) => POD_RESOURCES.includes(write.resource) && !isPerson(write) },
  { name: 'Status', shown: false, covers: (write) => write.subresource === 'status' },
  { name: 'Events', shown: false, covers: (write) => write.resource === 'events' },
];
let rowsWanted = PAGE;

/** @param {Deed} deed */
function author({ user = 'unknown', manager }) {
  const [, part] = SYSTEM_USER.exec(user) ?? [];
  if (part) return h('span.who.controller', { title: user }, part);
  return h('span.who.person', { title: user }, manager && manager !== user ? `${user} · ${manager}` : user);
}

/** What was meant, where the API's verb does not tell. @param {Deed} deed */
function verbOf({ user, manager, verb, reason }) {
  if (user === RESTORER) return 'restore';
  return reason === APPLY_REASON || manager === 'kubectl-client-side-apply' ? 'apply' : verb;
}

/** @param {Deed} deed */
function fateOf(deed) {
  if (deed.type === 'ADDED' && verbOf(deed) !== 'create') return ' (created)';
  return deed.type === 'DELETED' && verbOf(deed) !== 'delete' && ' (now gone)';
}

/** @param {Change} change */
const isBookkeeping = ({ path }) => Number(path.startsWith('metadata.'));

/** @param {Change} change @param {boolean} whole */
function changeRow({ path, before, after }, whole) {
  /** @param {string} text */
  const clip = (text) => (whole || text.length <= VALUE_IN_BRIEF ? text : `${text.slice(0, VALUE_IN_BRIEF)}…`);
  return h('span.change', {},
    `${path} `,
    before && h('del', {}, clip(before)),
    before && after && ' → ',
    after && h('ins', {}, before ? '' : '+ ', clip(after)),
    !after && ' removed');
}

/**
 * One write, as a button.
 * @param {Deed} deed
 * @param {{key: number, stamp: string, place: 'past' | 'current' | 'future', choose: () => void, where?: string}} row
 */
export function writeRow(deed, { key, stamp, place, choose, where }) {
  const current = place === 'current';
  const changes = (deed.changes ?? []).toSorted((a, b) => isBookkeeping(a) - isBookkeeping(b));
  const listed = current ? changes : changes.slice(0, CHANGES_IN_BRIEF);
  const unlisted = changes.length - listed.length;
  const why = deed.reason !== APPLY_REASON && deed.reason;
  const subject = [deed.resource, deed.name, deed.subresource].filter(Boolean).join('/');
  return h('li', { key },
    button({ class: `write ${place}`, 'aria-current': current, onclick: choose },
      h('span.head', {}, author(deed), h('span.stamp', {}, stamp)),
      h('span.what', {}, h('b', {}, verbOf(deed)), ` ${subject}`, fateOf(deed), where && ` in ${where}`),
      why && h('span.why', {}, why.replaceAll(' → ', '\u00a0→\u00a0')),
      listed.map((change) => changeRow(change, current)),
      unlisted > 0 && h('span.change', {}, `and ${unlisted} more`)));
}

/** @param {Write[]} writes @param {number} place */
export function timeline(writes, place) {
  const past = state.version !== Infinity;
  const now = past ? writes[place] : undefined;
  const hiding = filters.filter((filter) => !filter.shown);
  const listed = writes.filter((write) => write === now || !hiding.some((filter) => filter.covers(write)));
  const end = now ? Math.min(listed.length, listed.indexOf(now) + 1 + PAGE / 2) : listed.length;
  const start = Math.max(0, end - rowsWanted);
  /** @param {Write} write */
  const row = (write) => writeRow(write, {
    key: write.version,
    stamp: `${timeOfDay(write.time)} · ${write.version}`,
    place: write === now ? 'current' : write.version > state.version ? 'future' : 'past',
    choose: () => update({ version: write === now ? Infinity : write.version }),
    where: scope() === null ? write.namespace : '',
  });
  const byPeople = listed.slice(0, start).filter(isMemorable).slice(-PAGE);
  return h('aside.timeline', { 'aria-label': 'Timeline' },
    h('header', {},
      h('h2', {}, 'Timeline'),
      h('span.quiet', {},
        listed.length < writes.length && `${listed.length.toLocaleString('en')} of `, counted(writes.length, 'write')),
      h('div.filters', { role: 'group', 'aria-label': 'Writes to list' }, filters.map((filter) => {
        const onclick = () => {
          filter.shown = !filter.shown;
          update();
        };
        return button({ 'aria-pressed': filter.shown, onclick }, icon(filter.shown ? 'check' : 'dash'), filter.name);
      }))),
    h('ol.writes', {},
      !past && h('li.present', { key: `present of ${scope()}`, 'aria-hidden': true }),
      listed.slice(start, end).reverse().map(row),
      start > 0 && h('li.more', { key: 'more' }, button({ onclick: showMore }, `Show earlier writes (${start})`),
        byPeople.length > 0 && h('p.quiet', {}, 'Of those, people made these:')),
      byPeople.reverse().map(row),
      !writes.length && h('li.more.quiet', { key: 'none' }, 'Each write will appear here, with who made it and why.')));
}

function showMore() {
  rowsWanted += PAGE;
  update();
}

/** @param {number} by Writes to move: back if negative. Moving past the last returns to the present. */
export function scrub(by) {
  const { writes, place } = state.cluster.at(scope(), state.version);
  update({ version: writes[Math.max(0, place + by)]?.version ?? Infinity });
}

/** @param {Write[]} writes @param {number} place */
export function scrubber(writes, place) {
  const past = state.version !== Infinity;
  const last = Math.max(0, writes.length - 1);
  const where = past ? `Write ${place + 1} of ${writes.length}, at ${timeOfDay(writes[place]?.time)}` : 'The present';
  const oninput = (/** @type {any} */ event) => {
    const chosen = Number(event.target.value);
    update({ version: chosen < last ? writes[chosen].version : Infinity });
  };
  const described = { 'aria-label': 'Scrub', 'aria-valuetext': where };
  return h('div.scrubber', { class: past ? 'past' : '' },
    iconButton('back', 'Previous write ( [ )', { onclick: () => scrub(-1), repeats: true, unavailable: place <= 0 }),
    iconButton('forward', 'Next write ( ] )', { onclick: () => scrub(1), repeats: true, unavailable: !past }),
    h('input', { type: 'range', min: 0, max: last, value: place, oninput, ...described }),
    past ? badge('busy', 'clock', where) : h('span.quiet', {}, 'Drag to see the past'),
    button({ class: past ? 'primary' : '', onclick: () => update({ version: Infinity }), unavailable: !past }, 'Now'));
}
