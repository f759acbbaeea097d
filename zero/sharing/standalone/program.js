// Runs what `program.py` has made of a network. Each input of a step is a table of addresses in one flat memory.
const FUNCTIONS = {
  ...Object.fromEntries("abs cos exp expm1 log log1p max min pow sign sin sqrt tanh".split(" ").map((f) => [f, Math[f]])),
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  ge: (a, b) => a >= b,
  gt: (a, b) => a > b,
  le: (a, b) => a <= b,
  lt: (a, b) => a < b,
  neg: (a) => -a,
  square: (a) => a * a,
  rsqrt: (a) => 1 / Math.sqrt(a),
  logistic: (a) => 1 / (1 + Math.exp(-a)),
};

/** A function from an observation to a list of arrays. */
async function loadProgram({ memory: size, addresses: count, constants, steps, outputs, data }) {
  const packed = new Blob([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))]);
  const buffer = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const [memory, addresses] = [new Float32Array(size), new Int32Array(buffer, 0, count)];
  for (let n = 1; n < count; n++) addresses[n] += addresses[n - 1];
  let read = 4 * count;
  for (const [address, length] of constants) {
    memory.set(new Float32Array(buffer, read, length), address);
    read += 4 * length;
  }
  const table = ([start, length, base]) => ({ at: addresses.subarray(start, start + length), from: memory.subarray(base) });
  const bound = steps.map((step) => ({ ...step, output: memory.subarray(step.output), inputs: step.inputs.map(table) }));
  const longest = Math.max(0, ...steps.flatMap((step) => step.inputs.map(([, length]) => length)));
  const scratch = [new Float64Array(longest), new Float64Array(longest)];
  return (observation) => {
    memory.set(observation);
    for (const { name, output, inputs, depth } of bound) {
      if (name === "product") product(output, ...inputs.map((input, n) => gather(input, scratch[n])), depth);
      else if (depth) reduce(FUNCTIONS[name], output, inputs[0], depth);
      else elementwise(name, output, inputs);
    }
    return outputs.map((each) => Array.from(gather(table(each), new Float64Array(each[1]))));
  };
}

function gather({ at, from }, into) {
  for (let n = 0; n < at.length; n++) into[n] = from[at[n]];
  return into.subarray(0, at.length);
}

/** The commonest operations have their own loops, which are several times as fast as one that calls a function. */
function elementwise(name, output, inputs) {
  const [{ at: i, from: a }, { at: j, from: b } = inputs[0]] = inputs;
  const count = i.length;
  if (name === "add") for (let n = 0; n < count; n++) output[n] = a[i[n]] + b[j[n]];
  else if (name === "mul") for (let n = 0; n < count; n++) output[n] = a[i[n]] * b[j[n]];
  else if (name === "max") for (let n = 0; n < count; n++) output[n] = Math.max(a[i[n]], b[j[n]]);
  else if (name !== "select_n") for (let n = 0; n < count; n++) output[n] = FUNCTIONS[name](a[i[n]], b[j[n]]);
  else {
    for (let n = 0; n < count; n++) {
      const { at, from } = inputs[1 + a[i[n]]];
      output[n] = from[at[n]];
    }
  }
}

function reduce(combine, output, { at, from }, depth) {
  for (let row = 0; row * depth < at.length; row++) {
    let result = from[at[row * depth]];
    for (let n = row * depth + 1; n < (row + 1) * depth; n++) result = combine(result, from[at[n]]);
    output[row] = result;
  }
}

/** Each row of `left` times each row of `right`, three by two at a time. At an edge, the last row is repeated. */
function product(output, left, right, depth) {
  const [rows, columns] = [left.length / depth, right.length / depth];
  for (let r0 = 0; r0 < rows; r0 += 3) {
    const r1 = Math.min(r0 + 1, rows - 1), r2 = Math.min(r0 + 2, rows - 1);
    for (let c0 = 0; c0 < columns; c0 += 2) {
      const c1 = Math.min(c0 + 1, columns - 1);
      const i0 = r0 * depth, i1 = r1 * depth, i2 = r2 * depth, j0 = c0 * depth, j1 = c1 * depth;
      let s00 = 0, s01 = 0, s10 = 0, s11 = 0, s20 = 0, s21 = 0;
      for (let n = 0; n < depth; n++) {
        const a0 = left[i0 + n], a1 = left[i1 + n], a2 = left[i2 + n], b0 = right[j0 + n], b1 = right[j1 + n];
        (s00 += a0 * b0), (s01 += a0 * b1), (s10 += a1 * b0), (s11 += a1 * b1), (s20 += a2 * b0), (s21 += a2 * b1);
      }
      (output[r0 * columns + c0] = s00), (output[r0 * columns + c1] = s01);
      (output[r1 * columns + c0] = s10), (output[r1 * columns + c1] = s11);
      (output[r2 * columns + c0] = s20), (output[r2 * columns + c1] = s21);
    }
  }
}
