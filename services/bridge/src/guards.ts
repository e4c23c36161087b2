import type { Redactor } from '@agent-cpr/redact';

export interface Guards {
  redactor: Redactor;
}
