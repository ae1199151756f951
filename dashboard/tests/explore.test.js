// Reports of skiff explore in the page.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { firstDifference, pairWrites } from '../page/runs.js';
import { assertFits } from './learner.js';
import { launchBrowser, openPage, press, Rig, see } from './rig.js';

/** @param {string} object @param {object} more */
const write = (object, more = {}) => ({ by: 'controller', verb: 'update', object, count: 1, ...more });

test('the first difference is neither chance nor a change of order', () => {
  const sized = (/** @type {string} */ after) => ({ changes: [{ path: 'size', before: '', after }] });
  const planned = write('planned', { planned: true });
  const pairs = pairWrites({
    undisturbed: [write('early'), planned, write('a'), write('b'), write('rare', { varies: 'presence' }),
      write('random', { ...sized('1'), varies: 'changes' }), write('c', sized('1')), write('lost')],
    disturbed: [planned, write('b'), write('a'), write('echo', { by: 'cluster' }), write('random', sized('2')),
      write('c', sized('2'))],
  });
  assert.equal(firstDifference(pairs)?.disturbed?.object, 'c');
  const differing = pairs.filter(({ differs }) => differs);
  assert.deepEqual(differing.map((pair) => (pair.disturbed ?? pair.undisturbed)?.object), ['echo', 'c', 'lost']);
});

test('a real report', async (t) => {
  const rig = new Rig(t);
  const printed = await rig.shell(`cd '${fileURLToPath(new URL('../../lessons/exercise', import.meta.url))}'
    skiff explore --controller 'sh gateway.sh' --workload 'sh workload.sh' --faults crash --patience 3s \\
      --json ${rig.folder}/report.json --junit ${rig.folder}/report.xml || test $? = 1`);
  const report = readFileSync(join(rig.folder, 'report.json'), 'utf8');
  const browser = await launchBrowser();
  const page = await openPage(t, browser, (await rig.up()).url);
  t.after(() => browser.close());
  await press(page, 'Explore');
  /** @param {string} name @param {string | Buffer} content */
  const open = (name, content) =>
    page.locator('#report-file').setInputFiles({ name, mimeType: 'application/json', buffer: Buffer.from(content) });
  const seeTheDifference = () => see(page, '.runs .first', /secrets\/default\/shop-certificate.*No such write$/);

  await t.test('shows both runs with the first difference, after a reload too', async () => {
    await open('report.json', report);
    await see(page, '.runs td', /services\/default\/shop.*exposed.*Killed right after this write/);
    await page.reload();
    await seeTheDifference();
    await page.setViewportSize({ width: 400, height: 800 });
    await assertFits(page);
  });

  await t.test('gives the same however it was saved', async () => {
    const pretty = `\ufeff${JSON.stringify(JSON.parse(report), null, '\t').replaceAll('\n', '\r\n')}\r\n`;
    const utf16 = Buffer.from(pretty, 'utf16le');
    for (const [name, content] of Object.entries({ pretty, utf16, swapped: Buffer.from(utf16).swap16() })) {
      await open(name, content);
      await see(page, 'h1', name);
      await seeTheDifference();
    }
  });

  await t.test('says why another file is no report', async () => {
    for (const [content, cause] of /** @type {[string | Buffer, string][]} */ ([
      ['\n', 'is empty'],
      [printed, 'is the text that skiff explore prints'],
      [readFileSync(join(rig.folder, 'report.xml')), 'is a JUnit report'],
      [gzipSync(report), 'is not text'],
      [report.slice(0, 200), 'is cut short or damaged'],
      ['{"kind": "Pod"}', 'is JSON, but no report: plans is missing'],
      [report.replace('"by":"workload"', '"by":7'), 'is JSON, but no report: findings[0].writes.disturbed[0].by must'],
    ])) {
      await open('<b>x', content);
      await see(page, '.problem', `<b>x ${cause}`);
    }
  });
});
