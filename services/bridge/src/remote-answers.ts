import { collectLateAnswers, LATE_ANSWERS_EVERY_MS } from '@agent-cpr/peers';
import { messageOf } from '@agent-cpr/protocol';
import type { Bridge } from './bridge.ts';

/** Keeps asking remote peers for answers that nobody waits for any more. Returns what stops it. */
export function watchRemoteAnswers({ service, line }: Bridge): () => void {
  let round = 0;
  let isBusy = false;
  let complaint: string | undefined;
  const look = async (): Promise<void> => {
    isBusy = true;
    try {
      await collectLateAnswers(service.config, line.call.bind(line), round++, Date.now());
      complaint = undefined;
    } catch (error) {
      if (messageOf(error) !== complaint) service.log.warn(`A remote peer's answer has to wait. ${messageOf(error)}`);
      complaint = messageOf(error);
    }
    isBusy = false;
  };
  const timer = setInterval(() => void (isBusy || look()), LATE_ANSWERS_EVERY_MS);
  return () => clearInterval(timer);
}
