// Runs what `program.py` has made of JAX functions. `machine.py` writes `kernels`, whose loops call the helpers here.

async function inflate(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
}

/** The routines by name. Each takes numbers or flat arrays, and returns one flat array. */
async function loadProgram({ code, numbers }) {
  const { memory, addresses, constants, setup, routines } = await (await inflate(code)).json();
  const buffer = await (await inflate(numbers)).arrayBuffer();
  const [m, at] = [new Float64Array(memory), new Int32Array(buffer, 0, addresses)];
  for (let n = 1; n < addresses; n++) at[n] += at[n - 1];
  let read = 4 * addresses;
  for (const [type, address, length] of constants) {
    m.set(new globalThis[type](buffer, read, length), address);
    read += 4 * length;
  }
  const loops = kernels(m, at);

  function run(steps) {
    for (const step of steps) {
      if (Array.isArray(step)) loops[step[0]](step);
      else if (step.branches) run(step.branches[m[step.which]]);
      else for (run(step.asking); m[step.goesOn]; run(step.asking)) run(step.body);
    }
  }

  run(setup);
  const lasting = keys.length;
  const bound = ({ inputs, steps, output: [start, length] }) => (...given) => {
    keys.length = lasting;
    given.forEach((each, n) => m.set(typeof each === "number" ? [each] : each, inputs[n]));
    run(steps);
    return m.slice(start, start + length);
  };
  return Object.fromEntries(Object.entries(routines).map(([name, routine]) => [name, bound(routine)]));
}

const FLOAT = new Float32Array(1);
const FLOAT_BITS = new Uint32Array(FLOAT.buffer);
const bitsOf = (number) => ((FLOAT[0] = number), FLOAT_BITS[0]);
const floatOf = (bits) => ((FLOAT_BITS[0] = bits), FLOAT[0]);
const roundToEven = (number) => (Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number));

/** For normal draws. Newton's method, on erf as a series of positive terms. */
function inverseErf(wanted) {
  let x = 0;
  for (let step = 0; step < 40; step++) {
    let total = 0;
    for (let term = x, n = 1; Math.abs(term) > 1e-17; n += 2, term *= (2 * x * x) / n) total += term;
    x -= total - (wanted * Math.exp(x * x) * Math.sqrt(Math.PI)) / 2;
  }
  return x;
}

function countBits(word) {
  word -= (word >>> 1) & 0x55555555;
  word = (word & 0x33333333) + ((word >>> 2) & 0x33333333);
  return Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** For each row of `length` entries, their order. An entry is `count` numbers, of which the first counts most. */
function argsort(m, output, table, size, length, count, sign) {
  for (let start = 0; start < size; start += length) {
    const compare = (a, b) => {
      for (let n = 0; n < count; n++) {
        const [x, y] = [m[table + (start + a) * count + n], m[table + (start + b) * count + n]];
        if (x !== y) return x < y ? -sign : sign;
      }
      return 0;
    };
    m.set([...Array(length).keys()].sort(compare), output + start);
  }
}

/** Each row of `left` times each row of `right`, three by two at a time. At an edge, the last row is repeated. */
function multiply(m, output, left, right, batch, rows, columns, depth) {
  for (; batch--; output += rows * columns, left += rows * depth, right += columns * depth) {
    for (let r0 = 0; r0 < rows; r0 += 3) {
      const r1 = Math.min(r0 + 1, rows - 1), r2 = Math.min(r0 + 2, rows - 1);
      const i0 = left + r0 * depth, i1 = left + r1 * depth, i2 = left + r2 * depth;
      const o0 = output + r0 * columns, o1 = output + r1 * columns, o2 = output + r2 * columns;
      for (let c0 = 0; c0 < columns; c0 += 2) {
        const c1 = Math.min(c0 + 1, columns - 1), j0 = right + c0 * depth, j1 = right + c1 * depth;
        let s00 = 0, s01 = 0, s10 = 0, s11 = 0, s20 = 0, s21 = 0;
        for (let n = 0; n < depth; n++) {
          const a0 = m[i0 + n], a1 = m[i1 + n], a2 = m[i2 + n], b0 = m[j0 + n], b1 = m[j1 + n];
          (s00 += a0 * b0), (s01 += a0 * b1), (s10 += a1 * b0), (s11 += a1 * b1), (s20 += a2 * b0), (s21 += a2 * b1);
        }
        (m[o0 + c0] = s00), (m[o0 + c1] = s01), (m[o1 + c0] = s10), (m[o1 + c1] = s11), (m[o2 + c0] = s20), (m[o2 + c1] = s21);
      }
    }
  }
}
