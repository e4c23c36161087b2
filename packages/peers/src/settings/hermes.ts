import { fields } from '@agent-cpr/config';

/** The keys under `bridge.hermes`. */
export const hermesBackendSchema = fields.section({
  /** PLATFORM:CHAT_ID, with :THREAD if it has one, or a session key. By default, Hermes' home channel. */
  chat: fields.text.optional(),
  /** Whether each exchange is shown in that chat. */
  show: fields.yesOrNo.default(true),
  /** Whether to take messages on a Hermes that does not say when it is answering its owner. */
  allow_overlap: fields.yesOrNo.default(false),
});
