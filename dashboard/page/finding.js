// One finding of `skiff explore`: what was done to the controller, what came of it, and both runs side by side.

import { h } from './dom.js';
import { changesOnlyIn, firstDifference, isPlanned, KEPT_WRITES, pairWrites, writeOf } from './runs.js';
import { update } from './state.js';
import { badge, button, command, counted, icon } from './widgets.js';

/** @import {FieldChange, Finding, Report, RunWrite} from './report.js' */
/** @import {Pair} from './runs.js' */

const CHANGES_SHOWN = 6;
const ORDINAL_SUFFIXES = new Map(Object.entries({ one: 'st', two: 'nd', few: 'rd' }));

/** What each fault does at the plan's write. */
const STRIKES = new Map(Object.entries({
  crash: 'Killed right after this write',
  'lost-reply': 'The reply to this write was lost',
  refusal: 'This write was refused',
  stale: 'Its watch lags from this write on',
  missed: 'Its watch misses this write',
  rewind: 'Later shown the state before this write',
}));

const SYMPTOMS = new Map(Object.entries({
  'end-state': 'It ends differently',
  'workload-failed': 'The workload fails',
  replaced: 'An object is deleted and made again',
  'never-quiet': 'The controller never goes quiet',
}));

let clusterWritesShown = false;

/** @param {Finding} finding */
export const headline = ({ finding }) => SYMPTOMS.get(finding) ?? finding;

/** @param {Report} report */
export function reportSummary({ plans, findings, seconds, notReached = 0, unconfirmed = [] }) {
  const found = `${findings.length ? counted(findings.length, 'finding') : 'No finding'} in ${counted(plans, 'plan')}`;
  return h('p.tally', { key: 'tally' },
    findings.length ? badge('bad', 'alert', found) : badge(plans ? 'good' : 'plain', 'check', found),
    h('span.quiet', {},
      seconds !== undefined && `It took ${seconds.toFixed(1)} s. `,
      plans === 0 && 'Nothing was tried: the controller made no write at which these faults could strike. ',
      notReached > 0 && `In ${counted(notReached, 'plan')} the write did not come. `,
      unconfirmed.length > 0 && `Differed once, and not again: ${unconfirmed.join(', ')}.`));
}

/** @param {RunWrite} write */
const subjectOf = ({ object, subresource }) => (subresource ? `${object}/${subresource}` : object);

/** A narrow column then breaks a name after a slash. @param {string} name */
const breakable = (name) => name.split(/(?<=\/)/).flatMap((part) => [part, h('wbr')]);

/** @param {FieldChange} change */
function fieldRow({ path, before, after }) {
  return h('span.change', {}, `${path} `, before && h('del', {}, before), before && after && ' → ',
    after ? h('ins', {}, after) : ' removed');
}

/** @param {Pair} pair @param {'disturbed' | 'undisturbed'} side @param {string} fault */
function writeCell(pair, side, fault) {
  const write = pair[side];
  const other = side === 'disturbed' ? pair.undisturbed : pair.disturbed;
  const struck = side === 'disturbed' && isPlanned(pair)
    && h('span.strike', {}, icon('alert'), STRIKES.get(fault) ?? fault);
  const chance = other?.varies === 'presence' && ', which varies by chance';
  if (!write) return h('td.absent', {}, struck, h('span', {}, 'No such write', chance));
  // Only what tells the two apart, or else what an update changed. A new object's fields would fill the page.
  const all = pair.differs && other ? changesOnlyIn(write, other) : write.type === 'ADDED' ? [] : write.changes ?? [];
  const changes = all.slice(0, pair.differs ? CHANGES_SHOWN : 2);
  return h('td', {},
    h('span.what', {}, h(`span.who.${write.by === 'workload' ? 'person' : 'controller'}`, {}, write.by), ' ',
      h('b', {}, write.verb), ' ', breakable(subjectOf(write)),
      write.type === 'ADDED' && write.verb !== 'create' && ' (created)',
      write.type === 'DELETED' && write.verb !== 'delete' && ' (gone)'),
    changes.map(fieldRow),
    all.length > changes.length && h('span.change', {}, `and ${all.length - changes.length} more`),
    struck);
}

/** @param {Pair | undefined} pair */
function differenceInWords(pair) {
  if (!pair) return 'In this report both runs have the same writes. Replay the plan to see every request.';
  const write = writeOf(pair);
  const suffix = ORDINAL_SUFFIXES.get(new Intl.PluralRules('en', { type: 'ordinal' }).select(write.count)) ?? 'th';
  const deed = `the ${write.by}’s ${write.count}${suffix} ${write.verb} of ${subjectOf(write)}`;
  if (!pair.disturbed) return `The first difference: ${deed} never comes in the disturbed run.`;
  if (!pair.undisturbed) return `The first difference: ${deed} comes only in the disturbed run.`;
  return `The first difference: ${deed} writes something else in the disturbed run.`;
}

function toggleClusterWrites() {
  clusterWritesShown = !clusterWritesShown;
  update();
}

/** @param {NonNullable<Finding['writes']>} runs @param {Finding} finding */
function runsView(runs, { fault, plan }) {
  const pairs = pairWrites(runs);
  const first = firstDifference(pairs);
  const optional = new Set(
    pairs.filter((pair) => writeOf(pair).by === 'cluster' && pair !== first && !isPlanned(pair)));
  const id = `first-difference-${plan}`;
  const cut = Math.max(runs.disturbed.length, runs.undisturbed.length) >= KEPT_WRITES;
  return [
    h('p.parting', {}, differenceInWords(first)),
    h('div.row', {},
      first && button({ onclick: () => document.getElementById(id)?.focus() }, icon('down'), 'Go to it'),
      optional.size > 0 && button({ 'aria-pressed': clusterWritesShown, onclick: toggleClusterWrites },
        `${clusterWritesShown ? 'Hide' : 'Show'} ${counted(optional.size, 'write')} by the cluster`)),
    h('table.runs', {},
      h('thead', {}, h('tr', {}, ['Undisturbed', 'Disturbed'].map((name) => h('th', { scope: 'col' }, name)))),
      pairs.map((pair) => (clusterWritesShown || !optional.has(pair)) && h('tbody',
        pair === first ? { class: 'differs first', id, tabindex: -1 } : { class: pair.differs ? 'differs' : '' },
        pair === first && h('tr', {}, h('th', { colspan: 2, scope: 'rowgroup' }, 'First difference')),
        h('tr', {}, writeCell(pair, 'undisturbed', fault), writeCell(pair, 'disturbed', fault))))),
    cut && h('p.quiet', {}, `A report keeps the first ${KEPT_WRITES} writes of each run.`),
  ];
}

/** @param {Finding} finding */
export function findingView(finding) {
  const [fault, ...result] = finding.message.split('\n');
  return h('section.card.finding', { key: finding.plan, 'aria-label': finding.plan },
    h('h2', {}, headline(finding), ' ', badge('plain', 'alert', finding.fault)),
    h('dl', {},
      h('dt', {}, 'Fault'), h('dd', {}, fault),
      result.length > 0 && [h('dt', {}, 'Result'), h('dd', {}, result.join('\n'))],
      finding.replay ? [h('dt', {}, 'Replay'), h('dd', {}, command(finding.replay))] : []),
    finding.writes ? runsView(finding.writes, finding) : h('p.quiet', {}, 'This report has no writes to compare.'));
}
