// What skiff-lab observed of each rollback design in each scenario. A cell opens its timeline, and a second
// design can be played beside it.

import { h } from './dom.js';
import { figure, podTile } from './picture.js';
import { update } from './state.js';
import { writeRow } from './timeline.js';
import { badge, button, icon, iconButton, menu } from './widgets.js';

/** @typedef {{revision: number, image: string, replicas: number, ready: number}} SetSize */
/**
 * @typedef {{outcome: string, good: boolean, callerLearned: boolean | null, lostUpdates: number,
 *   specWriters: string[], requests: number, writes: number, generations: number, interleavings: number,
 *   badInterleavings: number, exhaustive: boolean,
 *   trace: (import('./cluster.js').Deed & {sets: SetSize[]})[]}} Cell
 */
/** @typedef {{name: string, title: string, about: string, cells: Record<string, Cell | undefined>}} Scenario */
/** @typedef {{scenario: Scenario, designs: string[], place: number}} Run */

const BEAT_MS = 900;

/** @type {{designs: string[], scenarios: Scenario[]} | null} */
let lab = null;
let requested = false;
/** @type {Run | null} */
let opened = null;
let player = 0;

async function load() {
  requested = true;
  try {
    lab = await (await fetch('lab.json')).json();
    update();
  } catch {
    requested = false;
  }
}

function longestTrace() {
  const cells = opened?.designs.map((name) => opened?.scenario.cells[name]) ?? [];
  return Math.max(1, ...cells.map((cell) => cell?.trace.length ?? 0));
}

function stop() {
  clearInterval(player);
  player = 0;
  update();
}

/** @param {number} place */
function seek(place) {
  if (opened) opened.place = Math.max(0, Math.min(place, longestTrace() - 1));
  if (place >= longestTrace() - 1) stop();
  update();
}

function play() {
  if (opened?.place === longestTrace() - 1) seek(0);
  player = window.setInterval(() => seek((opened?.place ?? 0) + 1), BEAT_MS);
  update();
}

/** @param {Run | null} run @param {string} focus A selector. */
function open(run, focus) {
  opened = run;
  stop();
  requestAnimationFrame(() => /** @type {HTMLElement | null} */ (document.querySelector(focus))?.focus());
}

/** @param {Scenario} scenario @param {string} design */
const cellId = (scenario, design) => `cell-${scenario.name}-${design}`;

/** @param {Scenario} scenario @param {string} design */
function cellView(scenario, design) {
  const cell = scenario.cells[design];
  if (!cell) return h('td.quiet', {}, 'Does not apply');
  const played = cell.exhaustive ? cell.interleavings : `the first ${cell.interleavings}`;
  const odds = `${cell.badInterleavings} of ${played} orders end badly`;
  const onclick = () => open({ scenario, designs: [design, ''], place: 0 }, '#run-heading');
  return h('td', {}, button({ id: cellId(scenario, design), class: cell.good ? 'cell good' : 'cell bad', onclick },
    icon(cell.good ? 'check' : 'cross'),
    h('span', {}, h('span.unseen', {}, cell.good ? 'Good: ' : 'Bad: '),
      cell.outcome.replaceAll(' × ', '\u00a0×\u00a0'),
      cell.badInterleavings > 0 && cell.interleavings > 1 && h('small', {}, odds))));
}

/** @param {NonNullable<typeof lab>} results */
function matrix({ designs, scenarios }) {
  return [
    h('h1', {}, 'The rollback lab'),
    h('p.lead', {}, 'Every design against every scenario, as ', h('code', {}, 'skiff-lab'),
      ' recorded them on fresh clusters. Only the subresource is good in all, provided that a retry carries ',
      h('code', {}, 'fromRevision'), ' or a ', h('code', {}, 'requestID'),
      '. Open a cell to replay it, then play another design beside it.'),
    h('div.card.matrix', {}, h('table', {},
      h('thead', {}, h('tr', {}, h('th', { scope: 'col' }, 'Scenario'), designs.map((design) => {
        const played = scenarios.flatMap(({ cells }) => cells[design] ?? []);
        const good = played.filter((cell) => cell.good).length;
        return h('th', { scope: 'col' }, design, h('small', {}, `${good} of ${played.length} good`));
      }))),
      h('tbody', {}, scenarios.map((scenario) => h('tr', {},
        h('th', { scope: 'row', title: scenario.about }, scenario.title),
        designs.map((design) => cellView(scenario, design))))))),
  ];
}

/** @param {SetSize[]} sets @param {string[]} images Each keeps its colour on both sides. */
function setsView(sets, images) {
  return h('ol.sets', { 'aria-label': 'Revisions' }, sets.toSorted((a, b) => b.revision - a.revision).map((set) => {
    const tiles = Array.from({ length: Math.max(set.replicas, set.ready) }, (_, pod) => {
      if (pod >= set.replicas) return podTile('stopping', 'To be stopped');
      return pod < set.ready ? podTile('ready', 'Ready') : podTile('starting', 'Not ready');
    });
    return h(`li.set.colour-${images.indexOf(set.image) % 6}`, {},
      h('span.revision', {}, h('small', {}, 'rev '), set.revision),
      h('div.about', {}, h('span.images', {}, set.image)),
      h('div.tiles', { 'aria-hidden': true }, tiles),
      h('span.count', {}, h('b', {}, set.ready), ` / ${set.replicas}`, h('small', {}, ' ready')));
  }));
}

/** @param {Cell} cell @param {number} wanted @param {string[]} images */
function replay(cell, wanted, images) {
  const place = Math.min(wanted, cell.trace.length - 1);
  const facts = {
    'caller learned': { true: 'yes', false: 'no', null: 'n/a' }[`${cell.callerLearned}`],
    'lost updates': cell.lostUpdates,
    requests: cell.requests,
    writes: cell.writes,
    generations: cell.generations,
  };
  return [
    h('p', {}, badge(cell.good ? 'good' : 'bad', cell.good ? 'check' : 'cross', cell.outcome)),
    h('dl.figures', {}, Object.entries(facts).map(([label, value]) => figure(label, value))),
    h('p.quiet', {}, `Wrote the spec: ${cell.specWriters.join(', ') || 'nobody'}`),
    setsView(cell.trace[place]?.sets ?? [], images),
    h('ol.writes', {}, cell.trace.map((deed, step) => writeRow(deed, {
      key: step,
      stamp: `${step + 1} of ${cell.trace.length}`,
      place: step === place ? 'current' : step > place ? 'future' : 'past',
      choose: () => seek(step),
    })), !cell.trace.length && h('li.more.quiet', {}, 'Nothing was written.')),
  ];
}

/** @param {Run} run */
function comparison({ scenario, designs, place }) {
  const traces = Object.values(scenario.cells).flatMap((cell) => cell?.trace ?? []);
  const images = [...new Set(traces.flatMap(({ sets }) => sets.map(({ image }) => image)))].sort();
  /** @type {[string, string][]} */
  const choices = Object.keys(scenario.cells).map((name) => [name, name]);
  const close = () => open(null, `#${CSS.escape(cellId(scenario, designs[0]))}`);
  const oninput = (/** @type {any} */ event) => seek(Number(event.target.value));
  return [
    h('header.run', {},
      button({ onclick: close }, icon('back'), 'Matrix'),
      h('h1', { id: 'run-heading', tabindex: -1 }, scenario.title)),
    h('p.lead', {}, scenario.about),
    h('div.scrubber.card', {},
      button({ class: 'primary', onclick: player ? stop : play },
        icon(player ? 'pause' : 'play'), player ? 'Pause' : 'Play'),
      iconButton('back', 'Previous write', { onclick: () => seek(place - 1) }),
      iconButton('forward', 'Next write', { onclick: () => seek(place + 1) }),
      h('input', { type: 'range', min: 0, max: longestTrace() - 1, value: place, oninput, 'aria-label': 'Scrub' }),
      h('span.quiet', {}, `Write ${place + 1} of ${longestTrace()}`)),
    h('div.sides', {}, designs.map((design, side) => {
      const cell = scenario.cells[design];
      const choose = (/** @type {string} */ name) => {
        designs[side] = name;
        seek(place);
      };
      return h('section.card.side', { 'aria-label': design || 'Nothing to compare with' },
        side === 0 && menu('First design', choices, design, choose),
        side === 1 && menu('Second design', [['', 'Compare with…'], ...choices], design, choose),
        cell ? replay(cell, place, images) : h('p.more.quiet', {}, 'Choose a design to play beside the first.'));
    })),
  ];
}

export function labPage() {
  if (!requested) load();
  const content = lab ? (opened ? comparison(opened) : matrix(lab)) : h('p.lead', {}, 'Loading the lab’s results…');
  return h('main.page', { id: 'main', key: opened ? 'run' : 'matrix' }, content);
}
