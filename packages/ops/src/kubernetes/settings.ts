import { fields } from '@agent-cpr/config';
import { nameSchema } from '@agent-cpr/protocol';

const MINUTE_MS = 60_000;
const { duration, httpUrl, list, section, text, wholeNumber, yesOrNo } = fields;

const kubernetes = section({
  /** What reports call the cluster. */
  name: text.pipe(nameSchema).default('cluster'),
  url: httpUrl.refine((url) => /^https:/i.test(url), 'must start with https://, since a token is sent').optional(),
  ca_file: text.optional(),
  token_file: text.optional(),
  kubeconfig: text.optional(),
  context: text.optional(),
  ignore_namespaces: list(text).default([]),
  grace: duration().default(15 * MINUTE_MS),
  look_back: duration(MINUTE_MS).default(24 * 60 * MINUTE_MS),
  events_min: wholeNumber(1, 1_000_000).default(3),
  page_size: wholeNumber(1, 5000).default(500),
}).refine(
  ({ url, ca_file, token_file, kubeconfig, context }) =>
    kubeconfig ? !url && !ca_file && !token_file : url && token_file && !context,
  'needs either url and token_file (and ca_file), or kubeconfig (and context)',
);

export const kubernetesSections = {
  kubernetes: kubernetes.optional(),
  kubescape: section({
    enabled: yesOrNo.default(true),
    program: text.default('kubescape'),
    frameworks: list(text.refine((name) => /^\w[\w.-]*$/.test(name), 'must be a name such as nsa')).default([]),
    artifacts_folder: text.optional(),
    baseline_days: wholeNumber(1, 90).default(7),
  }).prefault({}),
};
