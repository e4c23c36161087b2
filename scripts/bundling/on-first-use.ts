import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { Plugin } from 'esbuild';

const NAMESPACE = 'on-first-use';

/** Libraries import these up front, and most runs never call them. Each must export a plain object. */
const SELDOM_USED = /^((node:)?(child_process|crypto|dns|fs\/promises|tls)|tweetnacl)$/;

/** Stands an object of getters in for each such module, so that it is loaded when an export is first read. */
export const loadOnFirstUse: Plugin = {
  name: NAMESPACE,
  setup(build) {
    // The NATS client asks this of every connection, which would load TLS for one that has none.
    build.onLoad({ filter: /transport-node\/lib\/node_transport\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(
        'this.socket instanceof node_tls_1.TLSSocket',
        'this.socket?.encrypted === true',
      ),
    }));
    // The same source of random bytes, without loading Web Crypto.
    build.onLoad({ filter: /nuid\/lib\/nuid\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8'))
        .replace('globalThis?.crypto?.getRandomValues', 'true')
        .replace('globalThis.crypto.getRandomValues', 'require("node:crypto").randomFillSync'),
    }));
    // After each reply, the NATS client builds this error and its stack for a promise that has already settled.
    build.onLoad({ filter: /nats-core\/lib\/request\.js$/ }, async ({ path }) => ({
      contents: `${await readFile(path, 'utf8')}\nlet cancelled;`.replace(
        'new errors_1.RequestError("cancelled")',
        '(cancelled ??= $&)',
      ),
    }));
    build.onResolve({ filter: SELDOM_USED }, ({ path, namespace, resolveDir }) =>
      namespace === NAMESPACE
        ? undefined
        : { path: path.replace('node:', ''), namespace: NAMESPACE, pluginData: resolveDir },
    );
    build.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path, pluginData }) => {
      const resolveDir = pluginData as string;
      const names = Object.keys(createRequire(`${resolveDir}/`)(path) as object);
      const contents = `let loaded;
        for (const name of ${JSON.stringify(names)})
          Object.defineProperty(exports, name, { enumerable: true, get: () => (loaded ??= require("${path}"))[name] });`;
      return { contents, resolveDir };
    });
  },
};
