// The server's guards, tried without a browser.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { Rig, stop } from './rig.js';

test('the server', async (t) => {
  const rig = new Rig(t);
  const { url, child } = await rig.up();
  const { origin, port, search, searchParams } = new URL(url);
  const bearer = { Authorization: `Bearer ${searchParams.get('token')}` };

  /** @param {string} path @param {Record<string, string>} headers @param {string} [body] */
  async function ask(path, headers = {}, body = undefined) {
    const sent = request(origin, { path, headers, method: body === undefined ? 'GET' : 'POST', agent: false });
    const [reply] = await once(sent.end(body), 'response');
    return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
  }
  const pause = JSON.stringify({ namespace: 'default', actions: [{ pause: 'node' }] });

  await t.test('needs the token for the page and for every call', async () => {
    assert.equal((await ask(`/${search}`)).status, 200);
    assert.equal((await ask('/api/objects', bearer)).status, 200);
    for (const path of ['/', '/?token=', '/?token=wrong', '/api/objects', `/api/history${search}`, '/api/lesson']) {
      assert.equal((await ask(path)).status, 401, path);
    }
    assert.equal((await ask('/api/actions', { Authorization: 'Bearer wrong' }, pause)).status, 401);
  });

  await t.test('refuses another Host or Origin, even with the token', async () => {
    for (const Host of [`elsewhere.invalid:${port}`, `127.0.0.1.elsewhere.invalid:${port}`, 'localhost']) {
      assert.equal((await ask(`/${search}`, { Host })).status, 403, Host);
    }
    for (const Origin of ['http://elsewhere.invalid', 'null', 'http://127.0.0.1']) {
      assert.equal((await ask('/api/actions', { ...bearer, Origin }, pause)).status, 403, Origin);
    }
    assert.equal((await ask(`/${search}`, { Host: `localhost:${port}` })).status, 200);
    const { controls } = JSON.parse((await ask('/api/history', { ...bearer, Origin: origin })).body);
    assert.deepEqual(controls.controllers.filter((/** @type {any} */ each) => each.paused), []);
  });

  await t.test('confines every reply with a strict policy', async () => {
    for (const path of [`/${search}`, '/main.js', '/missing']) {
      const { headers } = await ask(path);
      assert.match(headers['content-security-policy'], /^default-src 'none';.*frame-ancestors 'none'/);
      assert.doesNotMatch(headers['content-security-policy'], /unsafe|\*|data:/);
      assert.equal(headers['x-content-type-options'], 'nosniff');
    }
  });

  await t.test('serves only its own files', async () => {
    for (const path of ['/../kubeconfig', '/index.html', '/package.json']) {
      assert.equal((await ask(path)).status, 404, path);
    }
  });

  await t.test('says what is wrong with a request', async () => {
    for (const [path, body, status, complaint] of /** @type {[string, string, number, RegExp][]} */ ([
      ['/api/actions', '{', 400, /line 1/],
      ['/api/actions', '[]', 400, /must be a map/],
      ['/api/actions', '{"namespace": "a b", "actions": []}', 400, /^namespace: /],
      ['/api/commands', '{"namespace": "a", "actions": [{"scale": "deployment/web"}]}', 400, /replicas: is required/],
      ['/api/lesson/start', '{"name": "juggling"}', 404, /there are reconcile-loop/],
      ['/api/lesson/next', '{}', 409, /no lesson is under way/],
    ])) {
      const reply = await ask(path, bearer, body);
      assert.equal(reply.status, status, body);
      assert.match(reply.body, complaint);
    }
  });

  await t.test('lets no step be skipped', async () => {
    assert.equal((await ask('/api/lesson/start', bearer, '{"name": "reconcile-loop"}')).status, 200);
    assert.equal((await ask('/api/lesson/answer', bearer, '{"choice": 1}')).status, 409);
    assert.equal((await ask('/api/lesson/next', bearer, '{}')).status, 409);
  });

  await t.test('runs no command and touches no file for a request', async () => {
    const act = (/** @type {object} */ action) =>
      ask('/api/actions', bearer, JSON.stringify({ namespace: 'default', actions: [action] }));
    assert.match((await act({ explore: 'true', faults: 'crash' })).body, /^explore: must be one of the files/);
    assert.match((await act({ show: '../kubeconfig' })).body, /^show: must be one of the files/);
    assert.match((await act({ explore: 'gateway.sh', faults: 'crash' })).body, /only a lesson can do this/);
  });

  await t.test('stops cleanly in the middle of a lesson', async () => assert.equal(await stop(child), 0));
});
