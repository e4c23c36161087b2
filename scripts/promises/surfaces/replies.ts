// The replies that have types and no schemas. contracts/replies.yaml follows from this module's one export.
import type { GateReply } from '@agent-cpr/calls';
import type { BusOp, BusResult } from '../../../packages/teams/src/bus/wire.ts';
import type { ActionReply, Frame, Views } from '../../../services/web/src/api.ts';

export declare const replies: {
  gate: GateReply;
  bus: { [Op in BusOp]: BusResult<Op> };
  web: { action: ActionReply; frame: Omit<Frame, 'data'>; data: Views };
};
