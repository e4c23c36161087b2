export const AGENT_STATES = ['active', 'idle', 'done', 'blocked'] as const;
export const HEARTBEAT_STATES = ['active', 'working', 'idle', 'error'] as const;
export const TASK_STATES = ['planned', 'in_progress', 'review_pending', 'approved', 'blocked', 'done'] as const;
export type TaskState = (typeof TASK_STATES)[number];
export const PRIORITY_LABELS: Readonly<Record<number, string>> = { 1: 'URGENT', 2: 'HIGH', 3: 'NORMAL', 4: 'LOW' };

// Rows have the keys of the JSON output, in its order. Times are Unix seconds with a fraction.
export interface BusMessage {
  id: number;
  sender: string;
  /** Null for a broadcast. */
  recipient: string | null;
  body: string;
  thread_id: string | null;
  priority: number;
  requires_ack: 0 | 1;
  created_at: number;
}

export interface BusAgent {
  id: string;
  role: string | null;
  prompt: string | null;
  cli: string | null;
  status: string;
  pid: number | null;
  created_at: number;
  last_seen: number;
}

export interface BusTask {
  id: number;
  title: string;
  description: string | null;
  assigned_to: string | null;
  status: TaskState;
  priority: number;
  dependencies: number[] | null;
  result: string | null;
  claimed_at: number | null;
  completed_at: number | null;
  created_at: number;
  updated_at: number;
}

export interface BusStats {
  project: string;
  messages: number;
  direct_messages: number;
  broadcasts: number;
  threads: number;
  /** By label, LOW first. */
  priority_distribution: Record<string, number>;
  acks_required: number;
  acks_sent: number;
  pending_acks: number;
  agents_active: number;
  agents_done: number;
  tasks_total: number;
  tasks_blocked: number;
  tasks_done: number;
  tasks_by_status: Record<string, number>;
  top_senders: { agent: string; count: number }[];
}
