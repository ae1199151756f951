// Every lesson to its end: by the page's buttons, by typing its commands, and in the terminal.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { assertNothingIsLeft, begin, MOST_RUNS, playStep } from './learner.js';
import { launchBrowser, openPage, press, printed, Rig, see, stop } from './rig.js';

const builtin = new URL('../../lessons/builtin/', import.meta.url);
const names = readdirSync(builtin).map((file) => /^name: (.*)/.exec(readFileSync(new URL(file, builtin), 'utf8'))?.[1]);

const browser = await launchBrowser();
after(() => browser.close());

for (const name of names) {
  test(`${name}, in the page`, async (t) => {
    const rig = new Rig(t);
    const page = await openPage(t, browser, (await rig.up()).url);
    await begin(page, name);
    while (await page.locator('.then').count()) await playStep(page);
    await see(page, '.eyebrow', 'Lesson complete');
    await assertNothingIsLeft(rig);
  });
}

test('every lesson can be finished by typing its commands', async (t) => {
  const rig = new Rig(t);
  const { origin, searchParams } = new URL((await rig.up()).url);
  /** @param {string} path @param {object} [body] @returns {Promise<import('../page/course.js').Progress>} */
  async function ask(path, body) {
    const headers = { Authorization: `Bearer ${searchParams.get('token')}` };
    const reply = await fetch(`${origin}/api/${path}`, { method: body && 'POST', headers, body: JSON.stringify(body) });
    return reply.ok ? reply.json() : assert.fail(await reply.text());
  }
  for (const name of names) {
    for (let at = await ask('lesson/start', { name }); !at.finished; at = await ask('lesson/next', {})) {
      // Some commands are meant to be refused, so only the goals say whether they worked.
      const typed = at.commands.filter((line) => !line.startsWith('kubectl '));
      const script = ['set +e', ...typed.map((line) => `${line}\nkubectl-lite settle`)].join('\n');
      for (let runs = 0; !at.done && !at.question; runs++) {
        assert.ok(runs < MOST_RUNS, `${name} is stuck at "${at.heading}"`);
        await rig.shell(script);
        at = await ask('lesson');
      }
      for (let choice = 0; !at.done; choice++) at = await ask('lesson/answer', { choice });
    }
  }
});

test('a step counts when its command is typed, a wrong answer does not, and a reset starts over', async (t) => {
  const rig = new Rig(t);
  const page = await openPage(t, browser, (await rig.up()).url);
  await begin(page, 'reconcile-loop');
  await press(page, 'Hint');
  await see(page, '.hint', 'kubectl get pods -n lesson-reconcile-loop');
  await rig.shell(await page.locator('.lesson .command pre').innerText());
  await see(page, '.goals .met', 'asks for 3 replicas');
  await press(page, 'Three');
  await see(page, '.feedback', 'Not quite');
  assert.ok(await page.getByRole('button', { name: 'Next step' }).isDisabled());

  await press(page, 'Reset');
  await see(page, '.goals li:not(.met)', 'asks for 3 replicas');
  await page.locator('.empty').waitFor();
  await press(page, 'Leave');
  await assertNothingIsLeft(rig);
});

test('the example in the teaching guide is a lesson', async (t) => {
  const rig = new Rig(t);
  const guide = readFileSync(new URL('../../docs/teaching.md', import.meta.url), 'utf8');
  writeFileSync(join(rig.folder, 'example.yaml'), /```yaml\n(name: [^]*?)\n```/.exec(guide)?.[1] ?? '');
  const page = await openPage(t, browser, (await rig.up({ flags: ['--lessons', rig.folder] })).url);
  await begin(page, 'self-healing');
  await playStep(page);
  await see(page, '.eyebrow', 'Lesson complete');
});

test('a lesson that could not be finished says so at once', async (t) => {
  const rig = new Rig(t);
  await rig.up({ flags: ['--fixes', 'off'] });
  await assert.rejects(rig.shell('kubectl-lite learn admission-loop --play'), /--fixes off/);
  await rig.shell('kubectl-lite controller pause node');
  await assert.rejects(rig.shell('kubectl-lite learn versions --play'), /controller resume node/);
});

test('the terminal', async (t) => {
  const rig = new Rig(t);
  await rig.up({ clock: 'real' });

  await t.test('plays every lesson, one after another on a running clock', async () => {
    const listed = await rig.shell('kubectl-lite learn');
    for (const name of names) {
      assert.match(listed, new RegExp(`^${name} `, 'm'));
      assert.match(await rig.shell(`kubectl-lite learn ${name} --play`), /Lesson complete/);
    }
    await assertNothingIsLeft(rig);
  });

  await t.test('checks, hints and takes answers', async () => {
    const said = await rig.shell(String.raw`printf '\nh\ns\n1\n2\n' | kubectl-lite learn reconcile-loop`);
    assert.match(said, /\[ \] The Deployment[^]*kubectl get pods[^]*\[x\] The Deployment[^]*Not quite[^]*Step 2 of 5/);
    await assertNothingIsLeft(rig);
  });

  await t.test('cleans up when it is interrupted', async () => {
    const learner = rig.spawn('kubectl-lite', 'learn', 'admission-loop');
    await printed(learner, /q: quit/);
    assert.match(await rig.shell('kubectl-lite controller list'), /\bpaused\b/);
    await stop(learner);
    await assertNothingIsLeft(rig);
  });

  await t.test('leaves alone a namespace that no lesson made', async () => {
    await rig.shell('kubectl-lite label namespace lesson-resize lessons.skiff/lesson-');
    await assert.rejects(rig.shell('kubectl-lite learn resize --play'), /is not this lesson's/);
    assert.match(await rig.shell('kubectl-lite get deployments -n lesson-resize'), /^web /m);
  });
});
