// How the page takes a real hand: a pointer that wanders, clicks that come twice, and a small window.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { list, object, workload } from './manifests.js';
import { launchBrowser, openPage, press, Rig, see, settled, stop, web } from './rig.js';

/** @import {TestContext} from 'node:test' */
/** @import {Locator, Page} from 'playwright-core' */

const browser = await launchBrowser();
after(() => browser.close());

/** @param {TestContext} t @param {object[]} more */
async function start(t, ...more) {
  const rig = new Rig(t);
  const { url, child } = await rig.up();
  await rig.apply(list(web(2), ...more));
  const page = await openPage(t, browser, url);
  await see(page, '.deployment header', 'Rolled out');
  return { rig, child, page };
}

/** @param {Page} page @param {string} name */
const button = (page, name) => page.getByRole('button', { name, exact: true });

/** @param {Locator} locator @returns {Promise<[number, number]>} */
async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox() ?? assert.fail('it is not drawn');
  return [x + width / 2, y + height / 2];
}

/** Whether it is in the window, with nothing in front of it. @param {Locator} locator */
function isInView(locator) {
  return locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

test('Copy takes the command of the control that was rested on, not of one passed on the way', async (t) => {
  const { page } = await start(t);
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.clock.install();
  const group = page.getByRole('region', { name: 'Size and load' });
  await button(page, 'Set load').hover();
  await see(page, '.command', 'kind: Service');
  await button(page, 'Scale').hover();
  await see(page, '.command', '--replicas=6');
  const copy = await middleOf(group.getByRole('button', { name: 'Copy' }));
  await page.clock.pauseAt(Date.now() + 60000);
  await page.mouse.move(...copy, { steps: 8 });
  await page.clock.runFor(1000);
  await page.mouse.click(...copy);
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /scale deployment\/web --replicas=6/);
});

test('the controls keep their target whatever comes and goes', async (t) => {
  const { rig, page } = await start(t);
  await rig.apply(workload('Deployment', 'api'));
  await see(page, '.deployment', 'api');
  await page.reload();
  await press(page, 'Lab');
  await press(page, 'Cluster');
  await press(page, 'Scale');
  await see(page, '.console', 'deployment/web scaled');
  await rig.shell('kubectl-lite delete deployment web');
  await see(page, 'select', 'deployment/web is gone');
  assert.equal(await button(page, 'Scale').count(), 0);
  await press(page, 'Chart and control api');
  await page.reload();
  await press(page, 'Scale');
  await see(page, '.console', 'deployment/api scaled');
});

test('the load and the autoscaler overwrite nothing that has their name', async (t) => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'other' };
  const { rig, page } = await start(t,
    object('v1', 'Service', 'web', { selector: { app: 'other' }, ports: [{ port: 8080 }] }),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', { scaleTargetRef, maxReplicas: 3 }));
  const specs = () => rig.shell('for kind in svc hpa; do kubectl-lite get $kind web -o jsonpath={.spec}; done');
  const before = await specs();
  await press(page, 'Set load');
  await press(page, 'Add an autoscaler');
  await see(page, '.autoscaler', 'web-2');
  assert.equal(await specs(), before);
  assert.match(await rig.shell('kubectl-lite get svc web -o yaml'), /sim.skiff\/load: 600m/);
});

test('the timeline names an apply and a restore, and follows again after Now', async (t) => {
  const { rig, page } = await start(t);
  await press(page, 'Save');
  await rig.apply(web(8, 'app:2'));
  await see(page, '.what', /^apply deployments\/web$/);
  await see(page, '.set', /app:2.*8 \/ 8 ready/);
  await press(page, 'Restore checkpoint');
  await see(page, '.write', /restore deployments\/webrestoring the snapshot checkpoint/);
  await see(page, '.what', /^restore replicasets\/web-\w+ \(now gone\)$/);

  const newest = page.locator('.write').first();
  for (const back of [() => press(page, 'Now'), () => page.keyboard.press('Escape')]) {
    await page.getByRole('slider').press('Home');
    await see(page, '.scrubber', 'Write 1 of');
    assert.ok(!await isInView(newest));
    await back();
    await see(page, '.scrubber', 'Drag to see');
    assert.ok(await isInView(newest));
  }
});

test('after two rollbacks the chart’s key and captions match its bands', async (t) => {
  const { page } = await start(t);
  for (const [name, row] of [['Good', 'rev 2app:2'], ['Roll back', 'rev 3app:1'], ['Roll back', 'rev 4app:2']]) {
    await press(page, name);
    await see(page, '.set', new RegExp(`${row}.*2 / 2 ready`));
  }
  for (const [image, revisions] of [['app:1', 'rev 1, 3'], ['app:2', 'rev 2, 4']]) {
    const [colour] = /colour-\d/.exec(await page.locator('.set', { hasText: image }).getAttribute('class') ?? '') ?? [];
    assert.equal(await page.locator(`.key span:has(.${colour})`).innerText(), revisions);
  }
  const captions = await page.locator('.caption').evaluateAll((all) => all
    .sort((a, b) => Number(a.getAttribute('x')) - Number(b.getAttribute('x'))).map((each) => each.textContent));
  assert.ok(captions.length >= 2);
  assert.deepEqual(captions, [...new Set(captions)].sort());
});

test('a double click acts once, and a click counts though its list moves or another is under way', async (t) => {
  const { rig, page } = await start(t);
  await page.mouse.move(...await middleOf(button(page, 'Good')));
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await see(page, '.set', /app:2.*2 \/ 2 ready/);
    await settled(page);
  }
  assert.match(await rig.shell('kubectl-lite get deployment web -o jsonpath={.metadata.generation}'), /^2$/);

  const stamp = await page.locator('.write .stamp').first().innerText();
  await page.mouse.move(...await middleOf(page.locator('.write').first()));
  await page.mouse.down();
  const heard = page.waitForResponse(async (reply) => (await reply.text()).includes('"moved"'));
  await rig.shell('kubectl-lite create configmap moved');
  await heard;
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
  await page.mouse.up();
  await see(page, '.write.current', stamp);

  /** @type {(value: unknown) => void} */
  let answer = () => {};
  const slow = new Promise((resolve) => { answer = resolve; });
  await page.route('**/api/actions', (route) => slow.then(() => route.continue()));
  await button(page, 'Save').click();
  await button(page, 'Scale').click();
  answer(null);
  await see(page, '.console', /checkpoint saved.*web scaled/);
});

test('people’s writes stay in the timeline at 500 replicas, after a reload too', async (t) => {
  const service = object('v1', 'Service', 'web', { selector: { app: 'web' }, ports: [{ port: 80 }] });
  const { rig, page } = await start(t, service);
  await press(page, 'Good');
  for (const replicas of [500, 0, 500, 0, 500]) {
    await rig.shell(`kubectl-lite scale deployment/web --replicas ${replicas}; kubectl-lite settle --timeout 90s`);
  }
  await see(page, '.tally', '500 Ready');
  const shipped = page.locator('.write:has(.person)', { hasText: '"app:1" → "app:2"' });
  await shipped.waitFor();
  await page.reload();
  await shipped.click();
  await see(page, '.empty', 'No picture reaches back this far');
});

test('at 400 px all is readable, errors are in view, and scrubbing leaves the page still', async (t) => {
  const { child, page } = await start(t, workload('StatefulSet', 'db'));
  await page.setViewportSize({ width: 400, height: 700 });
  await see(page, '.chart', 'max 3');
  const heights = await page.locator('.chart text')
    .evaluateAll((labels) => labels.map((label) => label.getBoundingClientRect().height));
  assert.ok(Math.min(...heights) >= 11, String(heights));

  await page.getByRole('slider').focus();
  const top = await page.evaluate(() => scrollY);
  for (const key of ['Home', 'ArrowRight', 'End']) {
    await page.keyboard.press(key);
    await settled(page);
    assert.equal(await page.evaluate(() => scrollY), top);
  }
  await press(page, 'Roll back');
  assert.ok(await isInView(page.locator('.console .error')));
  for (const view of ['By node', 'By workload']) {
    await press(page, view);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
  }
  await button(page, 'Save').scrollIntoViewIfNeeded();
  await stop(child);
  assert.ok(await isInView(page.getByRole('alert')));
});
