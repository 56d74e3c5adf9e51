// Makes V8 compile many functions and free them again, so that it reuses their addresses. It needs
// `node --expose-gc`.

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

let total = fibonacci(32);
for (let round = 0; round < 60; round++) {
  const source = `return function sum${round}(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i * ${round}) | 0; return s; }`;
  const sum = new Function(source)();
  for (let call = 0; call < 100; call++) total += sum(20_000);
  if (round % 5 === 0) globalThis.gc();
}
process.stdout.write(`${total}\n`);
