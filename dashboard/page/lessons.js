// The lessons. The server runs them and checks each step; this shows where the learner stands.

import { call, explain } from './api.js';
import { h } from './dom.js';
import { route } from './router.js';
import { update } from './state.js';
import { button, command, icon, phrase, prose, transcript } from './widgets.js';

/** @typedef {{name: string, title: string, summary: string, minutes: number}} Listing */
/** @typedef {{text: string, choices: string[], chosen: number, correct: boolean, feedback: string}} Question */
/**
 * @typedef {{name: string, title: string, namespace: string, step: number, steps: number, finished: boolean,
 *   heading: string, text: string, commands: string[], hints: string[], goals: {says: string, met: boolean}[],
 *   question: Question | null, done: boolean, then: string, outcomes: import('./state.js').Outcome[]}} Progress
 */

/** @type {Listing[]} */
let listings = [];
/** @type {Progress | null} */
let progress = null;
let hintsShown = 0;
let problem = '';
let working = false;
/** Requests go one at a time, so that an old answer never replaces a newer one. */
let queue = Promise.resolve();
let checkQueued = false;

/** @param {Progress | null} latest */
function show(latest) {
  if (latest?.name !== progress?.name || latest?.step !== progress?.step) hintsShown = 0;
  if (latest && latest.name !== progress?.name && route.view === 'lessons') update({ namespace: latest.namespace });
  progress = latest;
  update();
}

/** Asks each time, since a teacher's folder can change. */
export async function listLessons() {
  try {
    listings = await call('lessons');
    problem = '';
  } catch (error) {
    problem = explain(error);
  }
  update();
}

/** Has the server check the current step again. */
export function checkLesson() {
  if (checkQueued) return;
  checkQueued = true;
  queue = queue.then(async () => {
    checkQueued = false;
    try {
      if (!listings.length && route.view === 'lessons') listLessons();
      show(await call('lesson'));
    } catch {
      // The feed reports a lost connection, and checks again once it is back.
    }
  });
}

/** @param {string} verb @param {object} body */
function tell(verb, body = {}) {
  if (working) return;
  working = true;
  problem = '';
  update({ version: Infinity });
  queue = queue.then(async () => {
    try {
      show(await call(`lesson/${verb}`, body));
    } catch (error) {
      problem = explain(error);
    }
    working = false;
    update();
    if (verb === 'solve' || verb === 'answer') return;
    requestAnimationFrame(() => document.getElementById('lesson-heading')?.focus());
  });
}

/** The namespace of the lesson under way. */
export const lessonNamespace = () => progress?.namespace;

const problemView = () => problem && h('p.problem', { role: 'alert' }, icon('alert'), problem);

export function catalogue() {
  return h('main.page', { id: 'main', 'aria-busy': working },
    h('h1', { id: 'lesson-heading', tabindex: -1 }, 'Lessons'),
    h('p.lead', {}, 'Each runs in a namespace of its own and checks your steps against the cluster. ',
      'Press the buttons, or type the commands in a terminal. ',
      h('code', {}, 'kubectl-lite learn'), ' teaches the same lessons there.'),
    problemView(),
    h('ol.catalogue', {}, listings.map(({ name, title, summary, minutes }, place) => h('li', { key: name },
      button({ class: 'card', 'data-lesson': name, onclick: () => tell('start', { name }) },
        h('span.number', {}, place + 1),
        h('b', {}, title),
        h('span.summary', {}, phrase(summary)),
        h('span.minutes', {}, icon('clock'), `${minutes} minutes`))))));
}

/** @param {Question} question @param {boolean} due The learner has done what comes before it. */
function questionView({ text, choices, chosen, correct, feedback }, due) {
  return h('div.question', { class: due ? 'due' : '', role: 'group', 'aria-labelledby': 'question' },
    h('p', { id: 'question' }, phrase(text)),
    choices.map((choice, place) => {
      const verdict = correct ? 'right' : 'wrong';
      const picked = place === chosen;
      const onclick = () => tell('answer', { choice: place });
      return button({ class: picked ? verdict : '', 'aria-pressed': picked, unavailable: correct, onclick },
        icon(picked ? (correct ? 'check' : 'cross') : 'circle'), h('span', {}, phrase(choice)));
    }),
    h('p.feedback', { role: 'status' },
      chosen >= 0 && [h('b', {}, correct ? 'Right. ' : 'Not quite. '), phrase(feedback)]));
}

function showHint() {
  hintsShown++;
  update();
}

/** @param {Progress} lesson */
function stepView({ commands, outcomes, goals, question, hints, done, then, step, steps }) {
  const nextLabel = step + 1 < steps ? 'Next step' : 'Finish';
  // Running an undo a second time would take back the first.
  const ran = goals.length ? goals.every((goal) => goal.met) : done;
  return [
    h('div.commands', {}, commands.map(command)),
    h('div.row', {},
      commands.length > 0 && button({ class: ran ? '' : 'primary', onclick: () => tell('solve'), unavailable: ran },
        icon('play'), outcomes.length && !ran ? 'Run it again' : 'Run it'),
      hints.length > 0 && button({ onclick: showHint, unavailable: hintsShown >= hints.length }, 'Hint')),
    h('div', { role: 'status' }, hints.slice(0, hintsShown).map((hint) => h('p.hint', {}, phrase(hint)))),
    h('div.transcript', { role: 'log' }, transcript(outcomes)),
    h('ul.goals', { 'aria-label': 'Goals' }, goals.map(({ says, met }) => h('li', { class: met ? 'met' : '' },
      icon(met ? 'check' : 'circle'), h('span', {}, h('span.unseen', {}, met ? 'Done: ' : 'To do: '), phrase(says))))),
    question && questionView(question, goals.length > 0 || outcomes.length > 0),
    h('div.then', { role: 'status' }, done && prose(then)),
    h('div.row', {}, button({ class: done ? 'primary wide' : 'wide', onclick: () => tell('next'), unavailable: !done },
      nextLabel, icon('forward'))),
  ];
}

/** Null unless a lesson is under way. */
export function lessonPanel() {
  if (!progress) return null;
  const { name, title, step, steps, finished, heading, text } = progress;
  return h('div.panel.lesson', { key: `${name} ${step}`, 'aria-busy': working },
    h('header', {},
      h('h2', {}, title),
      button({ onclick: () => tell('start', { name }) }, 'Reset'),
      button({ onclick: () => tell('leave') }, 'Leave')),
    h('div.steps', { 'aria-hidden': true },
      Array.from({ length: steps }, (_, place) => h('i', { class: ['past', 'now', ''][Math.sign(place - step) + 1] }))),
    h('p.eyebrow', {}, finished ? 'Lesson complete' : `Step ${step + 1} of ${steps}`),
    h('h3', { id: 'lesson-heading', tabindex: -1 }, heading),
    h('div.prose', {}, prose(text)),
    problemView(),
    finished
      ? h('div.row', {}, button({ class: 'primary wide', onclick: () => tell('leave') }, 'Back to the lessons'))
      : stepView(progress));
}
