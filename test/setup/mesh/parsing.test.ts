import { newSeed, userKeyFrom } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { nkeys } from '@nats-io/transport-node';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { homeUrls, parseAddress, planServers, serverUrls } from '../../../packages/setup/src/mesh/addresses.ts';

test('keys and signatures are those of the nkeys library', () => {
  fc.assert(
    fc.property(fc.string(), (nonce) => {
      const seed = newSeed();
      const [ours, theirs] = [userKeyFrom(seed)!, nkeys.fromSeed(Buffer.from(seed))];
      expect(ours.publicKey).toBe(theirs.getPublicKey());
      expect(ours.sign(nonce)).toBe(Buffer.from(theirs.sign(Buffer.from(nonce))).toString('base64'));
    }),
    { numRuns: 5 },
  );
  expect(userKeyFrom(Buffer.from(nkeys.createAccount().getSeed()).toString())).toBeUndefined();
});

test('an address is either refused, or safe to put in a config and a certificate', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.domain(), fc.ipV4(), fc.ipV6()), (typed) => {
      let host = 'refused';
      try {
        ({ host } = parseAddress(typed, '--listen'));
      } catch (error) {
        expect(error).toBeInstanceOf(MeshError);
      }
      expect(host).toMatch(/^[a-z\d.:-]+$/);
    }),
  );
});

test('a server on every interface is dialled by its name from afar, and on loopback at home', () => {
  const mesh = { tls: true, servers: planServers({ listen: '0.0.0.0', advertise: 'Mink' }, [], 4222) };
  expect([serverUrls(mesh), homeUrls(mesh)]).toEqual([['tls://mink:4222'], ['tls://127.0.0.1:4222']]);
  expect(serverUrls({ tls: true, servers: planServers({ listen: '[fd00::1]:5' }, [], 1) })).toEqual([
    'tls://[fd00::1]:5',
  ]);
});

test.for(['a,b', 'a,a,b', 'a,b,', 'a,b,0.0.0.0', 'a,b,c:70000'])('the cluster %s is refused', (cluster) => {
  expect(() => planServers({ cluster }, [], 4222)).toThrow(MeshError);
});
