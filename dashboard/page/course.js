// The lessons, and where the learner stands in them. The server runs a lesson and checks each step.

import { call, explain } from './api.js';
import { go, route } from './router.js';
import { update } from './state.js';

/**
 * @typedef {{name: string, title: string, summary: string, minutes: number, steps: number, finished: boolean,
 *   step: number | null}} Listing `step` is where it was left.
 */
/** @typedef {{text: string, choices: string[], chosen: number, correct: boolean, feedback: string}} Question */
/** @typedef {{files: {name: string, text: string, edited: boolean}[], report: unknown}} Workbench */
/**
 * @typedef {{name: string, title: string, namespace: string, step: number, steps: number, finished: boolean,
 *   heading: string, text: string, commands: string[], hints: string[], goals: {says: string, met: boolean}[],
 *   question: Question | null, done: boolean, then: string, outcomes: import('./state.js').Outcome[],
 *   running: boolean, trouble: string, workbench: Workbench | null}} Progress
 */

/** Work on a lesson's files is no write to the cluster, so the feed never hears of it. */
const WORKBENCH_POLL_MS = 700;

export const course = {
  /** @type {Listing[]} */
  lessons: [],
  /** @type {string[]} In a teacher's files. */
  mistakes: [],
  /** @type {Progress | null} Of the lesson that the server has open. */
  progress: null,
  hintsShown: 0,
  problem: '',
  /** How many of the learner's requests are waiting. */
  pending: 0,
};

/** Requests go one at a time, so that an old answer never replaces a newer one. */
let queue = Promise.resolve();
let checkQueued = false;
let poll = 0;
/** @type {string | undefined} */
let entered;

/** The lesson that the address #/lessons/NAME names. */
export const wantedLesson = () => (route.view === 'lessons' ? route.path.at(0) : undefined);

/** Where the link to the lessons leads: from another view, back into the one under way. */
export function lessonsPath() {
  return route.view !== 'lessons' && course.progress?.finished === false ? [course.progress.name] : [];
}

export function enterLessons() {
  const name = wantedLesson();
  const again = name === entered && name === course.progress?.name;
  entered = name;
  if (again && name) return show(course.progress);
  course.problem = '';
  if (name) send('open', {});
  checkLesson();
}

/** @param {Progress | null} latest */
function show(latest) {
  const { progress } = course;
  if (latest?.name !== progress?.name || latest?.step !== progress?.step) course.hintsShown = 0;
  course.progress = latest;
  const shown = latest !== null && latest.name === wantedLesson();
  clearTimeout(poll);
  if (shown && latest.workbench) poll = window.setTimeout(checkLesson, WORKBENCH_POLL_MS);
  update(shown ? { namespace: latest.namespace } : {});
}

/** Has the server check the current step again. The list is read anew too, since a teacher's folder can change. */
export function checkLesson() {
  if (checkQueued) return;
  checkQueued = true;
  queue = queue.then(async () => {
    checkQueued = false;
    // The feed reports a lost connection, and checks again once it is back.
    await call('lesson').then(show, () => {});
    if (route.view !== 'lessons' || (course.progress && course.progress.name === wantedLesson())) return;
    try {
      Object.assign(course, await call('course'));
    } catch (error) {
      course.problem = explain(error);
    }
    update();
  });
}

/** @param {string} verb @param {object} body */
function send(verb, body) {
  const name = wantedLesson();
  course.pending++;
  course.problem = '';
  update({ version: Infinity });
  queue = queue.then(async () => {
    try {
      // Going back through several lessons opens only the one at which the learner stops.
      if (verb !== 'open' || name === wantedLesson()) show(await call(`lesson/${verb}`, { ...body, name }));
      if (verb === 'leave') go(['lessons']);
    } catch (error) {
      course.problem = explain(error);
      checkLesson();
    }
    course.pending--;
    update();
    if (verb === 'solve' || verb === 'answer') return;
    requestAnimationFrame(() => document.getElementById('lesson-heading')?.focus());
  });
}

/** Does nothing while another request is waiting. @param {string} verb @param {object} body */
export function tell(verb, body = {}) {
  if (!course.pending) send(verb, body);
}
