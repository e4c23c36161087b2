// Preloaded into each service. Whoever connects to its socket is told the bytes of data that a full collection leaves.
const { createServer } = module.require('node:net');
const { getHeapCodeStatistics, setFlagsFromString } = module.require('node:v8');
let collect;

createServer((socket) => {
  // Not a flag on the command line, with which V8 would reject the service's code cache.
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= module.require('node:vm').runInNewContext('gc');
  // What the first one frees is counted as free only after the second.
  collect();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  // V8 goes on compiling for over half an hour, which would hide a leak or look like one.
  const { code_and_metadata_size: code, bytecode_and_metadata_size: bytecode } = getHeapCodeStatistics();
  socket.on('error', () => undefined).end(String(heapUsed + external - code - bytecode));
})
  .listen(`${process.env.CPR_BENCH}/heap-${process.pid}.sock`)
  .unref();
