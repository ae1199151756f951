// A lesson that explores a controller has no picture to show. It has the controller's files, and the last report.

import { h } from './dom.js';
import { findingView, reportSummary } from './finding.js';
import { asReport } from './report.js';
import { badge, icon } from './widgets.js';

/** @import {Workbench} from './course.js' */

/** In the order of reading. The mended one would give the answer away. */
const SHOWN_FILES = ['reconcile.sh', 'gateway.sh', 'workload.sh'];

/** @param {Workbench['files'][number]} file */
function sourceView({ name, text, edited }) {
  const lines = text.trimEnd().split('\n');
  return h('section.card.source', { key: name, 'aria-label': name },
    h('h2', {}, name, edited && badge('busy', 'check', 'Edited')),
    h('pre', {}, lines.map((line) => h('span', { class: /^\s*#/.test(line) ? 'comment' : '' }, `${line}\n`))));
}

/** @param {unknown} json */
function reportView(json) {
  try {
    const report = asReport(json);
    return [reportSummary(report), ...report.findings.map(findingView)];
  } catch (error) {
    return [h('p.problem', {}, icon('alert'), `report.json ${/** @type {Error} */ (error).message}`)];
  }
}

/** @param {import('./dom.js').View} lesson @param {Workbench} workbench */
export function workbenchStage(lesson, { files, report }) {
  return h('div.stage.teaching.workbench', { key: 'workbench' },
    h('aside.sidebar', { 'aria-label': 'Lesson' }, lesson),
    h('main', { id: 'main', tabindex: -1 }, h('div.cards', {},
      report !== null && reportView(report),
      SHOWN_FILES.flatMap((name) => files.filter((file) => file.name === name)).map(sourceView))));
}
