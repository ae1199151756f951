// Starts the real programs and a real browser for the tests.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';

/** @import {ChildProcess} from 'node:child_process' */
/** @import {TestContext} from 'node:test' */
/** @import {Browser, Page} from 'playwright-core' */

const PROGRAMS = process.env.SKIFF_BIN ?? fileURLToPath(new URL('../../build/bin', import.meta.url));
/** Only a failing test waits this long. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90000);

/** @param {ChildProcess} child */
export async function stop(child) {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill();
    await once(child, 'exit');
  }
  return child.exitCode;
}

/**
 * Resolves with the first match in what the program prints.
 * @param {ChildProcess} child @param {RegExp} pattern @returns {Promise<string>}
 */
export function printed(child, pattern) {
  return new Promise((resolve, reject) => {
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (chunk) => {
        output += chunk;
        const [match] = pattern.exec(output) ?? [];
        if (match) resolve(match);
      });
    }
    child.on('error', reject).on('close', () => reject(new Error(`ended without printing ${pattern}:\n${output}`)));
  });
}

/** A folder for one cluster, and the programs that use it. All are gone when the test ends. */
export class Rig {
  folder = mkdtempSync(join(tmpdir(), 'skiff-dashboard-'));
  env = {
    ...process.env,
    PATH: PROGRAMS + delimiter + process.env.PATH,
    KUBECONFIG: join(this.folder, 'kubeconfig'),
  };
  /** @type {ChildProcess[]} */
  children = [];

  /** @param {Pick<TestContext, 'after'>} test */
  constructor(test) {
    test.after(async () => {
      for (const child of [...this.children].reverse()) await stop(child);
      rmSync(this.folder, { recursive: true });
    });
  }

  /** @param {string} program @param {string[]} args */
  spawn(program, ...args) {
    const child = spawn(join(PROGRAMS, program), args, { env: this.env });
    this.children.push(child);
    return child;
  }

  /** @param {string[]} args Of skiff. */
  async serve(...args) {
    const child = this.spawn('skiff', ...args);
    return { child, url: await printed(child, /http:\/\/127\.0\.0\.1:\d+\/\?token=\w{32}/) };
  }

  /** A cluster with its page. Its clock is manual, so that nothing happens unless a test asks. */
  up({ port = '0', clock = 'manual', flags = /** @type {string[]} */ ([]) } = {}) {
    return this.serve('up', '--data-dir', this.folder, '--storage', 'memory', '--port', '0', '--grpc-port', '0',
      '--clock', clock, '--ui', '--ui-port', port, ...flags);
  }

  /** Runs commands as a user would type them. @param {string} script */
  async shell(script) {
    return (await promisify(execFile)('sh', ['-ec', script], { env: this.env })).stdout;
  }

  /** @param {object} manifest */
  apply(manifest) {
    return this.shell(`kubectl-lite apply -f - <<'EOF'\n${JSON.stringify(manifest)}\nEOF`);
  }
}

/** @param {number} replicas @param {string} image @param {Record<string, string>} annotations */
export function web(replicas, image = 'app:1', annotations = {}) {
  const labels = { app: 'web' };
  const containers = [{ name: 'app', image, resources: { requests: { cpu: '100m' } } }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', annotations },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
}

export function launchBrowser() {
  const places = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  if (!executablePath) throw new Error('chromium is not on PATH; install it, or set CHROMIUM');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/**
 * Has the browser read the page's files from this checkout, so that an edit can be tried without a build.
 * @param {Page} page @param {string} url
 */
async function serveFromDisk(page, url) {
  const headers = { 'Content-Security-Policy': (await fetch(url)).headers.get('Content-Security-Policy') ?? '' };
  await page.route(({ pathname }) => !pathname.startsWith('/api/'), (route) => {
    const name = new URL(route.request().url()).pathname.slice(1) || 'index.html';
    const path = fileURLToPath(new URL(name === 'lab.json' ? `../${name}` : `../page/${name}`, import.meta.url));
    return route.fulfill({ path, headers });
  });
}

/**
 * Opens the page. The test fails if the page throws, breaks its content security policy, or asks another host.
 * @param {Pick<TestContext, 'after'>} test @param {Browser} browser @param {string} url
 */
export async function openPage(test, browser, url) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).host === new URL(url).host || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    if (faults.length) throw new Error(faults.join('\n'));
  });
  if (process.env.PAGE_FROM_DISK) await serveFromDisk(page, url);
  await page.goto(url);
  await see(page, '.masthead', 'Connected');
  return page;
}

/**
 * Waits for an element that holds this text.
 * @param {Page} page @param {string} selector @param {string | RegExp} text
 */
export function see(page, selector, text) {
  const hasText = typeof text === 'string' ? new RegExp(text.replace(/[^\w\s]/g, '\\$&')) : text;
  return page.locator(selector, { hasText }).first().waitFor();
}

/**
 * Presses a button or a link, and waits until what it started has been drawn.
 * @param {Page} page @param {string} name
 */
export async function press(page, name) {
  await page.getByRole('button', { name, exact: true }).or(page.getByRole('link', { name, exact: true })).click();
  await settled(page);
}

/** @param {Page} page */
export async function settled(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.locator('[aria-busy=true]').waitFor({ state: 'detached' });
}
