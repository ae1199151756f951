// Finding one's way through the course: progress, addresses, going astray, and what a teacher gets wrong.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { assertNothingIsLeft, begin, playStep } from './learner.js';
import { launchBrowser, openPage, press, printed, Rig, see } from './rig.js';

/** @import {ChildProcess} from 'node:child_process' */
/** @import {TestContext} from 'node:test' */

const browser = await launchBrowser();
after(() => browser.close());

/** @param {TestContext} t @param {string} name @param {number} passed How many steps. */
async function startLesson(t, name, passed = 0) {
  const rig = new Rig(t);
  const page = await openPage(t, browser, (await rig.up()).url);
  await begin(page, name);
  for (let step = 0; step < passed; step++) await playStep(page);
  return { rig, page };
}

/** @param {ChildProcess} child */
async function killOutright(child) {
  child.kill('SIGKILL');
  await once(child, 'exit');
}

test('a lesson has an address, and resumes where the page or the terminal left it', async (t) => {
  const { rig, page } = await startLesson(t, 'reconcile-loop', 1);
  await page.reload();
  await see(page, '.eyebrow', 'Step 2 of 5');
  await page.goBack();
  await see(page, '[data-lesson=reconcile-loop]', 'Under way at step 2 of 5');
  await page.goForward();
  await see(page, '.eyebrow', 'Step 2 of 5');

  assert.match(await rig.shell('echo s | kubectl-lite learn reconcile-loop'), /^Step 2 of[^]*^Step 3 of/m);
  await press(page, 'Resume');
  await see(page, '.eyebrow', 'Step 3 of 5');
  await press(page, 'Leave');
  await see(page, '[data-lesson=reconcile-loop]', 'Resume at step 3 of 5');
  await assertNothingIsLeft(rig);
  await page.goBack();
  await see(page, '.eyebrow', 'Step 3 of 5');
  for (let step = 3; step <= 5; step++) await playStep(page);
  await press(page, 'Back to the lessons');
  await see(page, '[data-lesson=reconcile-loop]', 'Finished');
  assert.match(await rig.shell('kubectl-lite learn'), /^reconcile-loop +7 +finished /m);

  await page.goto(page.url().replace(/#.*/, '#/lessons/juggling'));
  await see(page, '.problem', 'there is no lesson "juggling"');
});

test('steps out of order lead to an offer, which leads on', async (t) => {
  const { rig, page } = await startLesson(t, 'reconcile-loop', 3);
  await rig.shell('kubectl-lite controller resume replicaset');
  await see(page, '.trouble', 'The replicaset controller is running');
  await press(page, 'Redo this step');
  await see(page, '.eyebrow', 'Step 4 of 5');

  await rig.shell('kubectl-lite delete pods --all -n lesson-reconcile-loop');
  await press(page, 'Run it');
  await see(page, '.trouble', 'have not reached its goals');
  await press(page, 'Redo this step');
  await playStep(page);

  await rig.shell('kubectl-lite delete namespace lesson-reconcile-loop --wait=false');
  await see(page, '.trouble', 'namespace has been deleted');
  await press(page, 'Redo this step');
  await playStep(page);
  await see(page, '.eyebrow', 'Lesson complete');
});

test('an answer counts if it is what the cluster did', async (t) => {
  const { rig, page } = await startLesson(t, 'reconcile-loop', 4);
  const [ten, five, ...resumes] = await page.locator('.lesson .command pre').allInnerTexts();
  await rig.shell([...resumes, ten, five].join('\nkubectl-lite settle\n'));
  await press(page, 'Eight, and then it deleted five');
  await see(page, '.feedback', 'Right. You let the controllers see the 10');
});

test('a mistake in a lesson file has its place, and the other lessons load', async (t) => {
  const rig = new Rig(t);
  const head = 'summary: S\nminutes: 5\ntakeaway: T\nsteps:\n  - title: One\n    text: Go\n';
  writeFileSync(join(rig.folder, 'a.yaml'), `name: a\ntitle: A\n${head}    goals: [{says: S, in: "<b>boats</b>"}]\n`);
  writeFileSync(join(rig.folder, 'b.yaml'), `name: b\ntitle: <i>B</i>\n${head}    goals: [{says: S, in: pods}]\n`);
  const page = await openPage(t, browser, (await rig.up({ flags: ['--lessons', rig.folder] })).url);
  await begin(page, 'b');
  await press(page, 'Leave');
  await see(page, '.mistakes', 'a.yaml:9: steps[0].goals[0].in: "<b>boats<" is no built-in resource');
  await see(page, '[data-lesson=b]', '<i>B</i>');
  assert.match(await rig.shell(`kubectl-lite learn --lessons ${rig.folder}`), /^b [^]*a\.yaml:9: steps/m);
});

test('what a killed lesson left is gone after a new start', async (t) => {
  const rig = new Rig(t);
  const up = () =>
    rig.serve('up', '--data-dir', rig.folder, '--port', '0', '--grpc-port', '0', '--ui', '--ui-port', '0');
  const webhooks = () => rig.shell('kubectl-lite get mutatingwebhookconfigurations -o name');
  const { child, url } = await up();
  const page = await openPage(t, browser, url);
  await begin(page, 'admission-loop');
  await playStep(page);
  await killOutright(child);
  await up();
  await assertNothingIsLeft(rig);

  const learner = rig.spawn('kubectl-lite', 'learn', 'admission-loop');
  await printed(learner, /Step 2 of[^]*q: quit/);
  await rig.serve('ui', '--port', '0');
  assert.match(await webhooks(), /lesson-admission-loop/, 'a lesson that is under way must be left alone');
  await killOutright(learner);
  await rig.serve('ui', '--port', '0');
  await assertNothingIsLeft(rig);
});

test('the learner’s own edit is what gets explored', async (t) => {
  const { rig, page } = await startLesson(t, 'crash-bug', 1);
  const folder = await page.locator('.lesson .command pre').first().innerText();
  await rig.shell(`${folder}; echo 'exit 3' > workload.sh`);
  await see(page, '.source', /workload.shEditedexit 3/);
  await press(page, 'Run it');
  await see(page, '.outcome .error', /workload.*status 3/);
  await press(page, 'Redo this step');
  await see(page, '.source', 'kubectl-lite settle --user controller');
});
