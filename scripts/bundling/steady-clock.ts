// The first use of `performance` loads nine of Node's modules. The uptime comes from the same steady clock.
const now = (): number => process.uptime() * 1000;

export { now as 'performance.now' };
