import { Gauge, type Registry } from 'prom-client';

export type Labels = Record<string, string>;

/** A value that is not known gives no series. */
export type Sample = [labels: Labels, value: number | boolean | null | undefined];

export const secondsOf = (time: string | null | undefined): number | undefined =>
  time ? Date.parse(time) / 1000 : undefined;

/** A gauge that is worked out anew at each scrape, and has no series while `facts` has nothing. */
export function gaugesOf<Facts>(
  registry: Registry,
  facts: () => Facts | undefined,
): (name: string, help: string, labelNames: string[], samples: (facts: Facts) => Sample[]) => void {
  return (name, help, labelNames, samples) => {
    const gauge: Gauge = new Gauge({
      name: `cpr_${name}`,
      help,
      labelNames,
      registers: [],
      collect() {
        gauge.reset();
        // A gauge without labels is reset to 0, which would be a claim.
        gauge.remove({});
        const known = facts();
        for (const [labels, value] of known === undefined ? [] : samples(known))
          if (value !== null && Number.isFinite(Number(value))) gauge.set(labels, Number(value));
      },
    });
    registry.registerMetric(gauge);
  };
}
