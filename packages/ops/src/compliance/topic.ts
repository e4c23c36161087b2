import type { Found, OpsContext } from '../core/types.ts';
import type { Container, PartName, Parts } from '../facts/schema.ts';
import type { Workload } from '../kubernetes/cluster.ts';

/** What is wrong with one thing. Its source adds the subject. */
export type Breach = Pick<Found, 'rule' | 'severity' | 'message' | 'key' | 'data'>;

/** The rules of one report on what runs. They never see what is stopped, or listed in `compliance.ignore`. */
export interface Topic<Policy = unknown, Name extends PartName = PartName> {
  /** Of the report and of its source. It goes into the id of each finding, so it never changes. */
  name: string;
  title: string;
  /** Whether it is left out while no forge is set up. */
  needsRepos?: boolean;
  /** What its rules hold things to. A throw fails the source, and its earlier findings stay open. */
  policy?(context: OpsContext): Policy | Promise<Policy>;
  host?: { part: Name; judge(value: Parts[Name], policy: Policy): Breach[] };
  container?(container: Container, policy: Policy, host: string): Breach[];
  /** These have a source of their own, cluster-NAME. */
  workload?(workload: Workload, policy: Policy): Breach[];
}

/** Checks a topic's rules against the type of its policy. */
export const topic = <Policy, Name extends PartName>(rules: Topic<Policy, Name>): Topic => rules;
