// What a learner does in the page.

import assert from 'node:assert/strict';
import { see, settled } from './rig.js';

/** @import {Page} from 'playwright-core' */
/** @import {Rig} from './rig.js' */

export const MOST_RUNS = 20;

/** @param {Page} page @param {string | undefined} name */
export async function begin(page, name) {
  await page.keyboard.press('2');
  await page.locator(`[data-lesson=${name}]`).click();
  await see(page, '.eyebrow', 'Step 1 of');
}

/**
 * Quicker than a real click, which waits for the layout to stand still.
 * @param {Page} page @param {import('playwright-core').Locator} button
 */
export async function tap(page, button) {
  await button.dispatchEvent('click');
  await settled(page);
  assert.deepEqual(await page.locator('.problem').allTextContents(), []);
}

/** @param {Page} page */
export async function playStep(page) {
  const heading = await page.locator('#lesson-heading').innerText();
  const unmet = page.locator('.goals li:not(.met)');
  const onward = page.locator('.then + .row button');
  const hasGoals = (await page.locator('.goals li').count()) > 0;
  assert.ok(!hasGoals || (await unmet.count()) > 0, `"${heading}" is passed before anything is done`);
  for (let runs = 0; runs === 0 || (await unmet.count()) > 0; runs++) {
    assert.ok(runs < MOST_RUNS, `stuck at:\n${await page.locator('.lesson').innerText()}`);
    await tap(page, page.locator('.lesson button', { hasText: 'Run it' }));
    await page.locator('.lesson button', { hasText: 'Running' }).waitFor({ state: 'detached' });
    assert.deepEqual(await page.locator('.trouble').allTextContents(), []);
  }
  for (const choice of await page.locator('.question button').all()) {
    if (await onward.isEnabled()) break;
    await tap(page, choice);
  }
  assert.ok(await onward.isEnabled(), `no answer passes "${heading}"`);
  await tap(page, onward);
}

/** @param {Rig} rig */
export async function assertNothingIsLeft(rig) {
  assert.doesNotMatch(await rig.shell('kubectl-lite controller list'), /\bpaused\b/);
  assert.equal(await rig.shell('kubectl-lite get mutatingwebhookconfigurations,nodes -o name'), 'node/node-1\n');
}

/** Fails if any text of the page lies beyond the window's right edge. @param {Page} page */
export async function assertFits(page) {
  await settled(page);
  const beyond = await page.locator('#app :is(td, th, p, li, dd, button, a)').evaluateAll((elements) =>
    elements.filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.textContent));
  assert.deepEqual(beyond, []);
}
