// The list of lessons, and the panel of the one under way.

import { course, tell, wantedLesson } from './course.js';
import { h } from './dom.js';
import { address, go } from './router.js';
import { stage } from './stage.js';
import { update } from './state.js';
import { badge, button, command, counted, icon, phrase, prose, transcript } from './widgets.js';
import { workbenchStage } from './workbench.js';

/** @import {Listing, Progress, Question} from './course.js' */

const problemView = () => course.problem && h('p.problem', { role: 'alert' }, icon('alert'), course.problem);

/** @param {Listing} lesson @param {number} place */
function listingView({ name, title, summary, minutes, steps, finished, step }, place) {
  const underWay = course.progress?.name === name;
  return h('li', { key: name },
    h('a.card', { href: address(['lessons', name]), class: finished ? 'finished' : '', 'data-lesson': name },
      h('span.number', {}, finished ? icon('check') : place + 1),
      h('b', {}, title),
      h('span.summary', {}, phrase(summary)),
      h('span.minutes', {}, icon('clock'), counted(minutes, 'minute'),
        step !== null && badge('busy', 'play', `${underWay ? 'Under way' : 'Resume'} at step ${step + 1} of ${steps}`),
        finished && badge('good', 'check', 'Finished'))));
}

function catalogue() {
  const { lessons, mistakes } = course;
  const finished = lessons.filter((lesson) => lesson.finished).length;
  return h('main.page', { id: 'main', key: 'catalogue', 'aria-busy': course.pending > 0 },
    h('h1', { id: 'lesson-heading', tabindex: -1 }, 'Lessons'),
    h('p.lead', {}, 'Each runs in a namespace of its own and checks your steps against the cluster. ',
      'Press the buttons, or type the commands in a terminal. ',
      h('code', {}, 'kubectl-lite learn'), ' teaches the same lessons there. ',
      finished > 0 && h('b', {}, `You have finished ${finished} of ${lessons.length}.`)),
    problemView(),
    mistakes.length > 0 && h('section.card.mistakes', { role: 'alert' },
      h('h2', {}, `${counted(mistakes.length, 'mistake')} in the lesson files`),
      h('ul', {}, mistakes.map((mistake) => h('li', {}, mistake)))),
    h('ol.catalogue', {}, lessons.map(listingView)));
}

/** For an address whose lesson is being opened, could not be, or has been closed elsewhere. @param {string} name */
function doorstep(name) {
  const listing = course.lessons.find((lesson) => lesson.name === name);
  const waiting = course.pending > 0;
  return h('main.page', { id: 'main', key: 'doorstep', 'aria-busy': waiting }, h('div.empty', {},
    h('h2', { id: 'lesson-heading', tabindex: -1 }, listing?.title ?? name),
    problemView() || h('p', { role: 'status' }, waiting
      ? 'Getting the cluster ready…'
      : 'This lesson was left in another window or a terminal, or skiff was started again.'),
    !waiting && h('div.row', {},
      listing && button({ class: 'primary', onclick: () => tell('open') }, course.problem ? 'Try again' : 'Resume'),
      button({ onclick: () => go(['lessons']) }, 'All lessons'))));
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
  course.hintsShown++;
  update();
}

/** @param {string} className */
function redoButton(className) {
  const title = 'Puts the cluster back as this step needs it';
  return button({ class: className, title, onclick: () => tell('redo') }, icon('turn'), 'Redo this step');
}

/** @param {Progress} lesson */
function stepView({ commands, outcomes, goals, question, hints, done, then, step, steps, running, trouble }) {
  const nextLabel = step + 1 < steps ? 'Next step' : 'Finish';
  // Running an undo a second time would take back the first.
  const ran = goals.length ? goals.every((goal) => goal.met) : done;
  const runLabel = running ? 'Running…' : outcomes.length && !ran ? 'Run it again' : 'Run it';
  return [
    h('div.commands', {}, commands.map(command)),
    h('div.row', {},
      commands.length > 0 && button(
        { class: ran ? '' : 'primary', onclick: () => tell('solve'), unavailable: ran || running },
        icon(running ? 'dots' : 'play'), runLabel),
      hints.length > 0 && button({ onclick: showHint, unavailable: course.hintsShown >= hints.length }, 'Hint'),
      !trouble && redoButton('redo')),
    h('div', { role: 'status' }, hints.slice(0, course.hintsShown).map((hint) => h('p.hint', {}, phrase(hint)))),
    h('div.transcript', { role: 'log' }, transcript(outcomes)),
    h('ul.goals', { 'aria-label': 'Goals' }, goals.map(({ says, met }) => h('li', { class: met ? 'met' : '' },
      icon(met ? 'check' : 'circle'), h('span', {}, h('span.unseen', {}, met ? 'Done: ' : 'To do: '), phrase(says))))),
    question && questionView(question, goals.length > 0 || outcomes.length > 0),
    problemView(),
    trouble && h('div.trouble', { role: 'alert' },
      h('p', {}, trouble, ' The lesson can put the cluster back as the step needs it.'), redoButton('primary')),
    h('div.then', { role: 'status' }, done && prose(then)),
    h('div.row', {}, button({ class: done ? 'primary wide' : 'wide', onclick: () => tell('next'), unavailable: !done },
      nextLabel, icon('forward'))),
  ];
}

/** @param {Progress} lesson */
function lessonPanel(lesson) {
  const { name, title, step, steps, finished, heading, text } = lesson;
  return h('div.panel.lesson', { key: `${name} ${step}`, 'aria-busy': course.pending > 0 },
    h('header', {},
      h('h2', {}, title),
      button({ onclick: () => tell('start'), title: 'Start over, from the first step' }, 'Reset'),
      button({ onclick: () => tell('leave'), title: 'Your place is kept' }, 'Leave')),
    h('div.steps', { 'aria-hidden': true },
      Array.from({ length: steps }, (_, place) => h('i', { class: ['past', 'now', ''][Math.sign(place - step) + 1] }))),
    h('p.eyebrow', {}, finished ? 'Lesson complete' : `Step ${step + 1} of ${steps}`),
    h('h3', { id: 'lesson-heading', tabindex: -1 }, heading),
    h('div.prose', {}, prose(text)),
    !finished ? stepView(lesson) : [
      problemView(),
      h('div.row', {},
        button({ class: 'primary wide', onclick: () => tell('leave') }, 'Back to the lessons'),
        button({ onclick: () => tell('start') }, 'Take it again')),
    ]);
}

export function lessonsPage() {
  const name = wantedLesson();
  const { progress } = course;
  if (!name) return catalogue();
  if (progress?.name !== name) return doorstep(name);
  return progress.workbench ? workbenchStage(lessonPanel(progress), progress.workbench) : stage(lessonPanel(progress));
}
