import { addressRefusal, urlRefusal } from '@agent-cpr/peers';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const HOOK = new URL('https://hooks.example/path');
const PUBLIC = '93.184.216.34';

test.each([
  ['loopback', '127.8.0.1 ::1 ::ffff:127.0.0.1 ::ffff:7f00:1'],
  ['private', '10.0.0.1 172.31.255.255 192.168.1.1'],
  ['link-local', '169.254.169.254 fe80::1'],
  ['carrier-grade NAT', '100.64.0.1'],
  ['multicast', '224.0.0.1 ff02::1'],
  ['unspecified', '0.0.0.0 ::'],
  ['unique-local', 'fd00::1'],
  ['translated', '64:ff9b::a00:1 64:ff9b:1::1'],
  ['tunnelled', '2002:a00:1::'],
  ['reserved', '198.18.0.1 240.0.0.1 ::a00:1 fec0::1'],
  ['not valid', 'nonsense 0x7f.1'],
])('a %s address is refused, also beside a public one', (kind, addresses) => {
  for (const address of addresses.split(' '))
    expect(addressRefusal(HOOK, [PUBLIC, address], []), address).toBe(`its address is ${kind}`);
});

test('a public address needs https', () => {
  expect(addressRefusal(HOOK, [PUBLIC, '2606:4700::1'], [])).toBeUndefined();
  expect(addressRefusal(new URL('http://hooks.example'), [PUBLIC], [])).toBe('it is not https');
});

test('the allow-list admits what it names, and nothing near it', () => {
  const admits = (entry: string) => !addressRefusal(new URL('http://hooks.lan:9000/a'), ['10.1.2.3'], [entry]);
  const named = ['Hooks.lan', 'hooks.lan:9000', 'http://hooks.lan:9000/b', '10.0.0.0/8', '10.1.2.3'];
  const near = ['lan', 'hooks.lan:900', 'https://hooks.lan:9000', '10.2.0.0/16', '10.0.0.0/99', '::/0', '', '*'];
  expect([...named, ...near].filter(admits)).toEqual(named);
});

test('an IPv4-mapped address is judged as the address that it stands for', () => {
  fc.assert(
    fc.property(fc.ipV4(), (address) => {
      expect(addressRefusal(HOOK, [`::ffff:${address}`], [])).toBe(addressRefusal(HOOK, [address], []));
    }),
  );
});

test.each(['file:///x', 'https://me:pw@hooks.example', 'hooks.example', `${HOOK}${'a'.repeat(2048)}`])(
  'a URL of the wrong form is refused (%#)',
  (url) => expect(urlRefusal(url)).toBeDefined(),
);
