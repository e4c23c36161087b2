import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseInvocation } from '../../../packages/setup/src/install/old-unit.ts';
import {
  expandCommand,
  formatEnvironmentFile,
  lastSetting,
  parseEnvironmentFile,
  quoteCommand,
} from '../../../packages/setup/src/install/unit-syntax.ts';

const awkward = fc.string({ unit: fc.constantFrom(...`ab u"'\\%$\{}#;=\n\r\t\`é`) });

test('a quoted command reads back as it was, whatever its words hold', () => {
  fc.assert(
    fc.property(fc.array(awkward), (args) => {
      const unit = `[Service]\nExecStart=${quoteCommand(['/usr/bin/node', ...args])}\nRestart=always\n`;
      expect(expandCommand(lastSetting(unit, 'ExecStart')!, { u: 'rune' }, { a: 'x' })).toEqual([
        '/usr/bin/node',
        ...args,
      ]);
    }),
  );
});

test('an environment file reads back as it was written', () => {
  fc.assert(
    fc.property(awkward, awkward, (a, b) => {
      expect(parseEnvironmentFile(formatEnvironmentFile({ a, b }))).toEqual({ a, b });
    }),
  );
});

test('an environment file is read as systemd reads it', () => {
  const text = `# A=no\r\n; B=no\r\nPASS=a#b c \r\n QUOTED = 'x y'\r\nEMPTY=\nLONG=a\\\nb\n`;
  expect(parseEnvironmentFile(text)).toEqual({ PASS: 'a#b c', QUOTED: 'x y', EMPTY: '', LONG: 'ab' });
});

describe("an older unit's name and server", () => {
  const url = 'nats://mink:4222';
  const read = (unit: string) => {
    const env = { SERVER: url, ARGS: `rune --nats ${url}` };
    return parseInvocation(expandCommand(lastSetting(unit, 'ExecStart')!, { u: 'rune', h: '/home/rune' }, env), env);
  };

  test.for([
    `/usr/bin/python3 /home/rune/agent-cpr.py rune --nats ${url}`,
    `/usr/bin/python3 -u %h/agent-cpr.py %u --nats=${url}`,
    `/usr/bin/python3 /home/%u/cpr.py --nats ${url} --name rune`,
    `/usr/bin/env python3 "/home/r u/agent-cpr.py" --verbose rune --nats "${url}"`,
    `/usr/bin/python3 -m agent_cpr --nats ${url} rune`,
    `/opt/agent-cpr rune \\\r\n# a comment\r\n  --nats \${SERVER}\r`,
    `-/opt/agent-cpr.py $ARGS`,
    `/bin/bash -lc 'cd /opt/agent-cpr && exec python3 agent-cpr.py rune --nats $SERVER'`,
    `/opt/agent-cpr.py clomp\n[Service]\nExecStart=\nExecStart = /opt/agent-cpr.py rune --nats ${url}`,
  ])('are found in %j', (command) => {
    expect(read(`[Service]\nExecStart=${command}\nExecStartPost=/bin/true\n`).flags).toEqual({
      name: 'rune',
      nats: url,
    });
  });

  test('a login on the command line is kept', () => {
    const { env } = read('ExecStart=/opt/agent-cpr.py rune --user bot --password=s3cret');
    expect(env).toMatchObject({ NATS_USER: 'bot', NATS_PASSWORD: 's3cret' });
  });

  test('are not made up for a command that has neither', () => {
    expect(read('ExecStart=/usr/bin/env python3 /opt/agent-cpr.py').flags).toEqual({});
    expect(read('ExecStart=/usr/bin/env uv run rescuer').flags).toEqual({});
  });
});
