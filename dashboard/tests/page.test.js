// The picture, the timeline, the controls and the lab, in a browser.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { launchBrowser, openPage, press, Rig, see, settled, stop, web } from './rig.js';

/** @import {TestContext} from 'node:test' */
/** @import {Page} from 'playwright-core' */

const browser = await launchBrowser();
after(() => browser.close());

/** @param {TestContext} t @param {object} [manifest] */
async function start(t, manifest) {
  const rig = new Rig(t);
  const { url, child } = await rig.up();
  if (manifest) await rig.apply(manifest);
  return { rig, url, child, page: await openPage(t, browser, url) };
}

/** @param {Page} page @param {string} image @param {number} pods */
function running(page, image, pods) {
  return see(page, '.set', new RegExp(`${image}web-.*current.*[^\\d,]${pods} / ${pods} ready`));
}

test('an empty cluster offers a sample, which the clock then brings up', async (t) => {
  const { page } = await start(t);
  await press(page, 'Create a sample');
  await see(page, '.tally', '4 Not ready');
  await press(page, 'Advance');
  await running(page, 'app:1', 4);
  await see(page, '.deployment header', 'Rolled out');
});

test('what is done in a terminal appears, with who and why, and can be scrubbed', async (t) => {
  const { rig, page } = await start(t, web(4));
  await running(page, 'app:1', 4);
  await rig.shell('kubectl-lite controller pause deployment; kubectl-lite set image deployment/web app=app:2');
  await see(page, '.masthead', 'Paused: deployment');
  await see(page, '.figures', 'generation2observedGeneration1 behind');
  await rig.shell('kubectl-lite controller resume deployment');
  await running(page, 'app:2', 4);
  await see(page, '.write:has(.why):has(.who.controller)', /^deployment.*replicasets.*spec\.replicas/);
  await see(page, '.chart', /surge limit 5min available 3/);

  await page.locator('.write:has(.who.person)', { hasText: '"app:1" → "app:2"' }).click();
  await see(page, '.deployment header', 'Waiting for the controller');
  assert.deepEqual(await page.locator('.set .images').allTextContents(), ['app:1']);
  assert.equal(await page.locator('.set .pod.ready').count(), 4);
  await press(page, 'Now');
  await running(page, 'app:2', 4);
});

test('every design rolls a broken version back, but for resize', async (t) => {
  const { rig, page } = await start(t, web(4));
  await running(page, 'app:1', 4);
  for (const design of ['subresource', 'spec-field', 'subresource-deferred', 'client', 'resize']) {
    await press(page, 'Broken');
    await see(page, '.set', /current.*2 CrashLoopBackOff/);
    await page.getByLabel('Rollback design').selectOption(design);
    await page.getByLabel('Rollback target').selectOption('healthy');
    await press(page, 'Roll back');
    if (design !== 'resize') await running(page, 'app:1', 4);
  }
  await see(page, '.console .warning', 'web');
  assert.match(await rig.shell('kubectl-lite settle; kubectl-lite get pods'), /CrashLoopBackOff/);
});

test('load, the autoscaler, snapshots and stepping', async (t) => {
  const { page } = await start(t, web(2));
  await running(page, 'app:1', 2);
  await press(page, 'Save');
  await page.getByLabel('Load in millicores').fill('200');
  await press(page, 'Set load');
  await see(page, '.chart', 'load 100%');
  await press(page, 'Add an autoscaler');
  await press(page, 'Advance');
  await see(page, '.autoscaler', 'CPU 50%, target 50%');
  await running(page, 'app:1', 4);
  await press(page, 'Restore checkpoint');
  await running(page, 'app:1', 2);

  await press(page, 'Pause deployment');
  await press(page, 'Scale');
  await press(page, 'Step deployment');
  await see(page, '.console', 'reconciled deployments/default/web');
  await running(page, 'app:1', 6);
});

test('the command that a control shows does the same', async (t) => {
  const { rig, page } = await start(t, web(2));
  await running(page, 'app:1', 2);
  /** @param {string} group @param {string} name @param {string} expected */
  async function type(group, name, expected) {
    await page.getByRole('button', { name, exact: true }).hover();
    const shown = page.getByRole('region', { name: group }).locator('pre', { hasText: expected });
    await rig.shell(await shown.innerText());
  }
  await type('Snapshots', 'Save', 'save');
  await type('Ship a version', 'Good', 'app:2');
  await running(page, 'app:2', 2);
  await type('Roll back', 'Roll back', 'undo');
  await type('Size and load', 'Scale', 'scale');
  await running(page, 'app:1', 6);
  await type('Size and load', 'Set load', 'Service');
  await see(page, '.chart', 'load 100%');
  await type('Snapshots', 'Restore checkpoint', 'restore');
  await running(page, 'app:1', 2);
});

test('the keyboard alone reaches the controls, the past and the other views', async (t) => {
  const { page } = await start(t, web(2));
  await running(page, 'app:1', 2);
  const focused = () => page.evaluate(() => document.activeElement?.textContent);
  for (let presses = 0; presses < 20 && (await focused()) !== 'Good'; presses++) await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await running(page, 'app:2', 2);
  assert.equal(await focused(), 'Good', 'drawing keeps the focus');

  await page.keyboard.press('[');
  await see(page, '.scrubber', /Write \d+ of/);
  await page.getByRole('slider').press('Home');
  await see(page, '.scrubber', 'Write 1 of');
  await page.keyboard.press('Escape');
  await running(page, 'app:2', 2);
  await page.keyboard.press('2');
  await page.locator('[data-lesson=versions]').press('Enter');
  await see(page, 'h3:focus', 'Every write gets a version');
});

test('every view and namespace has an address, which survives a reload and the Back button', async (t) => {
  const { rig, url, page } = await start(t, web(2));
  const at = (/** @type {string} */ hash) => page.waitForURL(url + hash);
  await at('#/cluster/default/deployment/web');
  await rig.shell('kubectl-lite create namespace shop; kubectl-lite create deployment till --image till:1 -n shop');
  await page.getByRole('combobox', { name: 'Namespace' }).selectOption('shop');
  await press(page, 'Lab');
  await at('#/lab');
  await page.reload();
  await see(page, 'h1', 'lab');
  await page.goBack();
  await see(page, '.deployment', 'till');
  await page.reload();
  await see(page, '.deployment', 'till');
  await page.goBack();
  await running(page, 'app:1', 2);
  await page.goto(`${url}#/cluster/%nowhere`);
  await see(page, '.empty', 'There is no namespace “%nowhere”');
  await page.goBack();
  await page.goto(`${url}#/no/such/view`);
  await at('#/cluster/default/deployment/web');
});

test('light and dark can be switched, and the choice is kept', async (t) => {
  const { page } = await start(t);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  assert.notEqual(await background(), light);
  await press(page, 'Switch between light and dark');
  await page.reload();
  assert.equal(await background(), light);
});

test('markup in an object stays text', async (t) => {
  const markup = '<img id="planted" src="icon.svg"><script>throw 1</script>';
  const { rig, page } = await start(t, web(1, 'app:1', { 'kubernetes.io/change-cause': markup }));
  await rig.apply(web(1, '<b/id=planted>:1', { 'kubernetes.io/change-cause': `${markup}!` }));
  await see(page, '.cause', `${markup}!`);
  await see(page, '.images', '<b/id=planted>:1');
  await see(page, '.change', '<b/id=planted>:1');
  assert.equal(await page.locator('#planted').count(), 0);
});

test('a lost connection is told, and the page finds a restarted cluster by itself', async (t) => {
  const { rig, url, child, page } = await start(t, web(2));
  const alone = await openPage(t, browser, (await rig.serve('ui', '--port', '0')).url);
  await running(alone, 'app:1', 2);
  await stop(child);
  for (const each of [page, alone]) await see(each, '[role=alert]', 'Connection lost');

  // In memory and on other ports, so it is a new cluster at a new address.
  await rig.up({ port: new URL(url).port });
  await rig.apply(web(3, 'other:1'));
  for (const each of [page, alone]) {
    await running(each, 'other:1', 3);
    assert.equal(await each.locator('.set').count(), 1);
    assert.equal(await each.getByRole('alert').count(), 0);
  }
});

test('2,000 pods take no more elements than a handful', async (t) => {
  const { page } = await start(t, web(2000));
  await see(page, '.tally', '2,000 Ready');
  await running(page, 'app:1', 2000);
  assert.equal((await page.locator('.crowd .ready').getAttribute('d'))?.match(/M/g)?.length, 2000);
  assert.ok((await page.locator('*').count()) < 1000);
  await page.getByRole('slider').fill('500');
  await see(page, '.scrubber', 'Write 501 of');
  assert.ok((await page.locator('*').count()) < 1000);
});

test('the lab shows every cell, and plays two designs side by side', async (t) => {
  const { designs, scenarios } = JSON.parse(readFileSync(new URL('../lab.json', import.meta.url), 'utf8'));
  const { page } = await start(t);
  await press(page, 'Lab');
  await see(page, '.matrix', scenarios.at(-1).title);
  const cells = scenarios.flatMap((/** @type {any} */ scenario) => Object.values(scenario.cells));
  assert.equal(await page.locator('.cell').count(), cells.length);
  assert.equal(await page.locator('.cell.good').count(), cells.filter((/** @type {any} */ cell) => cell.good).length);

  await page.locator('.cell').first().click();
  await page.getByLabel('Second design').selectOption(designs[1]);
  await press(page, 'Play');
  await see(page, '.scrubber', /Step (?!1 )\d+ of/);
  await page.getByRole('slider').press('End');
  await settled(page);
  for (const design of designs.slice(0, 2)) {
    const { length } = scenarios[0].cells[design].trace;
    await see(page, `.side[aria-label="${design}"] .write.current`, `${length} of ${length}`);
  }
});
