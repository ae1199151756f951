// Opens a report of `skiff explore --json`. The file is read in the browser, and goes nowhere.

import { h } from './dom.js';
import { findingView, headline, reportSummary } from './finding.js';
import { parseReport, readText } from './report.js';
import { address, go, route } from './router.js';
import { update } from './state.js';
import { button, command, icon } from './widgets.js';

const STORED_NAME = 'report-name';
const STORED_TEXT = 'report';
const EXAMPLE = 'skiff explore --controller ./operator --workload ./workload --json report.json';

/** @type {{name: string, report: import('./report.js').Report} | null} */
let opened = restore();
let problem = '';

/** The report outlasts a reload of its tab. */
function restore() {
  try {
    return { name: sessionStorage[STORED_NAME], report: parseReport(sessionStorage[STORED_TEXT]) };
  } catch {
    return null;
  }
}

/** @param {File | undefined} file */
async function open(file) {
  if (!file) return;
  try {
    const text = await readText(file);
    opened = { name: file.name, report: parseReport(text) };
    problem = '';
    go(['explore']);
    store(file.name, text);
  } catch (error) {
    problem = `${file.name} ${/** @type {Error} */ (error).message}`;
  }
  update();
}

/** @param {string} name @param {string} text */
function store(name, text) {
  try {
    sessionStorage.setItem(STORED_NAME, name);
    sessionStorage.setItem(STORED_TEXT, text);
  } catch {
    sessionStorage.removeItem(STORED_TEXT); // Too large. After a reload the page asks for it again.
  }
}

function chooser() {
  const onchange = (/** @type {any} */ { target }) => {
    open(target.files[0]);
    target.value = ''; // So that the same file can be chosen again, after another exploration.
  };
  return [
    h('input', { id: 'report-file', type: 'file', hidden: true, onchange }),
    button({ class: opened ? '' : 'primary', onclick: () => document.getElementById('report-file')?.click() },
      opened ? 'Open another' : 'Open a report'),
  ];
}

/** The address #/explore/PLAN chooses the finding. @param {import('./report.js').Report} report */
function findings(report) {
  const chosen = report.findings.find(({ plan }) => plan === route.path[0]) ?? report.findings.at(0);
  return [
    reportSummary(report),
    report.findings.length > 1 && h('nav.findings', { 'aria-label': 'Findings' }, report.findings.map((finding) =>
      h('a.card', { href: address(['explore', finding.plan]), 'aria-current': finding === chosen },
        h('b', {}, headline(finding)), h('small', {}, finding.plan)))),
    chosen && findingView(chosen),
  ];
}

export function explorePage() {
  const ondragover = (/** @type {DragEvent} */ event) => event.preventDefault();
  const ondrop = (/** @type {DragEvent} */ event) => {
    event.preventDefault();
    open(event.dataTransfer?.files[0]);
  };
  return h('main.page.explore', { id: 'main', key: 'explore', ondragover, ondrop },
    h('header', {}, h('h1', {}, opened?.name ?? 'Explore'), opened && chooser()),
    problem && h('p.problem', { role: 'alert' }, icon('alert'), problem),
    opened ? findings(opened.report) : [
      h('p.lead', {}, h('code', {}, 'skiff explore'), ' runs your controller once for each moment at which a crash, ',
        'a lost reply or a stale cache could hurt it. Open its report to see each disturbed run beside an ',
        'undisturbed one. ', h('a', { href: address(['lessons', 'crash-bug']) }, 'A lesson'), ' shows how.'),
      h('div.dropzone', {}, command(EXAMPLE), chooser(),
        h('p.quiet', {}, 'Or drop it here. It stays in your browser.')),
    ]);
}
