import { Writable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WEB_LIMITS } from '../../services/web/src/http/limits.ts';
import { FrameStream } from '../../services/web/src/http/stream.ts';

test('a stalled browser gets only the newest frame when it reads again, and is dropped in the end', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written: string[] = [];
  let read = () => {};
  const out = new Writable({
    highWaterMark: 1,
    write(chunk, _, done) {
      written.push(String(chunk));
      read = done;
    },
  });
  const stream = new FrameStream(out);
  for (let frame = 0; frame <= 1000; frame++) stream.send(String(frame));
  vi.advanceTimersByTime(WEB_LIMITS.stalledMs - 1);
  expect(out.writableLength).toBe(written[0].length);
  read();
  expect(written).toEqual(['data: 0\n\n', 'data: 1000\n\n']);
  vi.advanceTimersByTime(WEB_LIMITS.stalledMs - 1);
  expect(out.destroyed).toBe(false);
  vi.advanceTimersByTime(1);
  expect(out.destroyed).toBe(true);
});
