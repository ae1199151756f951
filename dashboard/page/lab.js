// What skiff-lab observed of each rollback design in each scenario. A cell opens its timeline, and a second
// design can be played beside it.

import { h } from './dom.js';
import { figure, podTile } from './picture.js';
import { address, amend, go, route } from './router.js';
import { update } from './state.js';
import { writeRow } from './timeline.js';
import { badge, button, icon, iconButton, menu } from './widgets.js';

/** @typedef {{revision: number, image: string, replicas: number, ready: number}} SetSize */
/**
 * @typedef {{outcome: string, good: boolean, callerLearned: boolean | null, lostUpdates: number,
 *   specWriters: string[], requests: number, writes: number, generations: number, interleavings: number,
 *   badInterleavings: number, exhaustive: boolean,
 *   trace: ((import('./cluster.js').Deed | {note: string}) & {sets: SetSize[]})[]}} Cell
 */
/** @typedef {{name: string, title: string, about: string, cells: Record<string, Cell | undefined>}} Scenario */
/** @typedef {{scenario: Scenario, designs: string[]}} Run The second design is empty until one is chosen. */

const BEAT_MS = 900;

const TERMS = {
  'good, bad': 'Each scenario says what a good end is. A design is bad there if it can end in any other way.',
  'orders that end badly': 'Where timing matters, the lab plays each order in which the steps can fall. This counts '
    + 'orders, and is no probability. The replay shows the first bad one.',
  'caller learned': 'Whether the reply told the caller truly what became of the template.',
  'lost updates': 'Writes by someone else that the server had confirmed, and that the rollback then wiped out.',
  'requests, writes': 'The requests that the caller sent; and everyone’s writes to the workload, its ReplicaSets and '
    + 'their pods. The replay lists those that change a spec or how many pods are ready.',
  generations: 'How many times the workload’s spec changed. One rollback needs one. Each further one is a change '
    + 'that every watcher must react to.',
};

/** @type {{designs: string[], scenarios: Scenario[]} | null} */
let lab = null;
let requested = false;
/** The cell whose replay is open or was last, as in its address. */
let lastOpened = '';
let place = 0;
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

/** What the address #/lab/SCENARIO/DESIGN?beside=DESIGN names. @returns {Run | null} */
function opened() {
  const [name, design] = route.path;
  const scenario = lab?.scenarios.find((each) => each.name === name);
  const played = Object.keys(scenario?.cells ?? {});
  if (!scenario || !played.includes(design)) return null;
  return { scenario, designs: [design, played.find((each) => each === route.query.beside) ?? ''] };
}

export function enterLab() {
  const cell = route.path.join('-');
  if (cell === lastOpened) return;
  const focus = cell ? 'run-heading' : `cell-${lastOpened}`;
  lastOpened = cell;
  place = 0;
  stop();
  requestAnimationFrame(() => document.getElementById(focus)?.focus());
}

function longestTrace() {
  const run = opened();
  return Math.max(1, ...(run?.designs.map((name) => run.scenario.cells[name]?.trace.length ?? 0) ?? []));
}

function stop() {
  clearInterval(player);
  player = 0;
  update();
}

/** @param {number} wanted */
function seek(wanted) {
  place = Math.max(0, Math.min(wanted, longestTrace() - 1));
  if (wanted >= longestTrace() - 1) stop();
  update();
}

function play() {
  if (place >= longestTrace() - 1) seek(0);
  player = window.setInterval(() => seek(place + 1), BEAT_MS);
  update();
}

function glossaryButton() {
  return button({ class: 'gloss', onclick: () => document.getElementById('terms')?.focus() }, 'What the words mean');
}

function glossary() {
  return h('dl.terms', { id: 'terms', tabindex: -1, 'aria-label': 'What the words mean' },
    Object.entries(TERMS).map(([term, meaning]) => h('div', {}, h('dt', {}, term), h('dd', {}, meaning))));
}

/** @param {Cell} cell */
function odds({ badInterleavings, interleavings, exhaustive }) {
  const played = exhaustive ? interleavings : `the first ${interleavings}`;
  return badInterleavings > 0 && interleavings > 1 && `${badInterleavings} of ${played} orders end badly`;
}

/** @param {Scenario} scenario @param {string} design */
function cellView(scenario, design) {
  const cell = scenario.cells[design];
  const label = h('span.design', {}, design);
  if (!cell) return h('td.quiet', {}, label, 'Does not apply');
  const link = { id: `cell-${scenario.name}-${design}`, href: address(['lab', scenario.name, design]) };
  return h('td', {}, h(`a.cell.${cell.good ? 'good' : 'bad'}`, link,
    icon(cell.good ? 'check' : 'cross'),
    h('span', {}, label, h('span.unseen', {}, cell.good ? 'Good: ' : 'Bad: '),
      cell.outcome.replaceAll(' × ', '\u00a0×\u00a0'),
      odds(cell) && h('small', {}, odds(cell)))));
}

/** @param {NonNullable<typeof lab>} results */
function matrix({ designs, scenarios }) {
  return [
    h('h1', {}, 'The rollback lab'),
    h('p.lead', {}, 'Every design against every scenario, as ', h('code', {}, 'skiff-lab'),
      ' recorded them on fresh clusters. Only the subresource is good in all, provided that a retry carries ',
      h('code', {}, 'fromRevision'), ' or a ', h('code', {}, 'requestID'),
      '. Open a cell to replay it, then play another design beside it. ', glossaryButton()),
    route.path.length > 0 && h('p.problem', { role: 'alert' }, icon('alert'),
      `The lab has no cell “${route.path.join('/')}”.`),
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

/** @param {Cell} cell @param {string[]} images */
function replay(cell, images) {
  const shown = Math.min(place, cell.trace.length - 1);
  const last = cell.trace.at(-1);
  const facts = {
    'caller learned': { true: 'yes', false: 'no', null: 'n/a' }[`${cell.callerLearned}`],
    'lost updates': cell.lostUpdates,
    requests: cell.requests,
    writes: cell.writes,
    generations: cell.generations,
  };
  return [
    h('p', {}, badge(cell.good ? 'good' : 'bad', cell.good ? 'check' : 'cross',
      `${cell.good ? 'Good' : 'Bad'}: ${cell.outcome}`), ' ', h('span.quiet', {}, odds(cell))),
    last && 'note' in last && h('p.ending', {}, h('b', {}, 'In the end: '), last.note),
    h('dl.figures', {}, Object.entries(facts).map(([label, value]) => figure(label, value))),
    h('p.quiet', {}, `Wrote the spec: ${cell.specWriters.join(', ') || 'nobody'}`),
    setsView(cell.trace[shown]?.sets ?? [], images),
    h('ol.writes', {}, cell.trace.map((entry, step) => {
      const row = {
        key: step,
        stamp: `${step + 1} of ${cell.trace.length}`,
        place: /** @type {const} */ (['past', 'current', 'future'])[Math.sign(step - shown) + 1],
        choose: () => seek(step),
      };
      return 'note' in entry ? noteRow(entry.note, row) : writeRow(entry, row);
    })),
  ];
}

/** What happened apart from the writes. @param {string} note @param {Parameters<typeof writeRow>[1]} row */
function noteRow(note, row) {
  return h('li', { key: row.key },
    button({ class: `write note ${row.place}`, 'aria-current': row.place === 'current', onclick: row.choose },
      h('span.head', {}, h('span.why', {}, note), h('span.stamp', {}, row.stamp))));
}

/** @param {Run} run */
function comparison({ scenario, designs }) {
  const traces = Object.values(scenario.cells).flatMap((cell) => cell?.trace ?? []);
  const images = [...new Set(traces.flatMap(({ sets }) => sets.map(({ image }) => image)))].sort();
  /** @type {[string, string][]} */
  const choices = Object.keys(scenario.cells).map((name) => [name, name]);
  const oninput = (/** @type {any} */ event) => seek(Number(event.target.value));
  return [
    h('header.run', {},
      button({ onclick: () => go(['lab']) }, icon('back'), 'Matrix'),
      h('h1', { id: 'run-heading', tabindex: -1 }, scenario.title)),
    h('p.lead', {}, scenario.about, ' ', glossaryButton()),
    h('div.scrubber.card', {},
      button({ class: 'primary', onclick: player ? stop : play },
        icon(player ? 'pause' : 'play'), player ? 'Pause' : 'Play'),
      iconButton('back', 'Previous step', { onclick: () => seek(place - 1) }),
      iconButton('forward', 'Next step', { onclick: () => seek(place + 1) }),
      h('input', { type: 'range', min: 0, max: longestTrace() - 1, value: place, oninput, 'aria-label': 'Scrub' }),
      h('span.quiet', {}, `Step ${Math.min(place + 1, longestTrace())} of ${longestTrace()}`)),
    h('div.sides', {}, designs.map((design, side) => {
      const cell = scenario.cells[design];
      return h('section.card.side', { 'aria-label': design || 'Nothing to compare with' },
        side === 0 && menu('First design', choices, design, (name) => go(['lab', scenario.name, name], route.query)),
        side === 1 && menu('Second design', [['', 'Compare with…'], ...choices], design, (beside) => amend({ beside })),
        cell ? replay(cell, images) : h('p.more.quiet', {}, 'Choose a design to play beside the first.'));
    })),
  ];
}

export function labPage() {
  if (!requested) load();
  const run = opened();
  if (!lab) return h('main.page', { id: 'main' }, h('p.lead', {}, 'Loading the lab’s results…'));
  return h('main.page', { id: 'main', key: run ? 'run' : 'matrix' }, run ? comparison(run) : matrix(lab), glossary());
}
