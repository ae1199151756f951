// The lab's addresses, what its replays explain, and how it fits a narrow window.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFits } from './learner.js';
import { launchBrowser, openPage, press, Rig, see } from './rig.js';

test('the lab', async (t) => {
  const browser = await launchBrowser();
  const { url } = await new Rig(t).up();
  const page = await openPage(t, browser, `${url}#/lab`);
  t.after(() => browser.close());

  await t.test('gives each cell an address', async () => {
    await page.locator('#cell-paused-client').click();
    await page.getByLabel('Second design').selectOption('resize');
    await page.reload();
    await see(page, '.side[aria-label=resize]', 'Bad: ');
    await page.goBack();
    await see(page, '.side', 'Choose a design');
    await page.goBack();
    await see(page, 'h1', 'The rollback lab');
    await page.goto(`${url}#/lab/stuck-undo/resize`);
    await see(page, '.problem', 'no cell “stuck-undo/resize”');
  });

  await t.test('shows the cause in a replay, and explains its words', async () => {
    await page.goto(`${url}#/lab/old-set-deleted/client?beside=subresource`);
    await see(page, '.side[aria-label=client] .writes', /delete replicasets\/web-.*ControllerRevision.*gets an error/);
    await page.goto(`${url}#/lab/least-privilege/client?beside=subresource`);
    await see(page, '.side[aria-label=client] .writes', /right to patch deployments.*anything:1.*That is allowed/);
    await see(page, '.side[aria-label=subresource] .writes', /right to create deployments\/rollback.*That is refused/);
    for (const term of ['bad', 'generations', 'lost updates']) await see(page, '.terms dt', term);
  });

  await t.test('fits a window 400 px wide', async () => {
    await page.setViewportSize({ width: 400, height: 800 });
    await assertFits(page);
    await press(page, 'Matrix');
    assert.ok(await page.locator('#cell-plain-resize .design').isVisible());
    await assertFits(page);
  });
});
