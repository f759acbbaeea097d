// JAX's random numbers, Threefry-2x32 (Salmon et al., 2011), so that a seed deals the same cards here as in Python.
const ROTATIONS = [[13, 15, 26, 6], [17, 29, 16, 24]];

function threefry([k0, k1], counter) {
  const keys = [k0, k1, k0 ^ k1 ^ 0x1bd11bda];
  let [x, y] = [k0, (counter + k1) | 0];
  for (let round = 1; round <= 5; round++) {
    for (const bits of ROTATIONS[(round - 1) % 2]) {
      x = (x + y) | 0;
      y = ((y << bits) | (y >>> (32 - bits))) ^ x;
    }
    [x, y] = [(x + keys[round % 3]) | 0, (y + keys[(round + 1) % 3] + round) | 0];
  }
  return [x, y];
}

// In a program's memory, a key is its place in this list.
const keys = [];
const keyOf = (high, low) => keys.push([high, low]) - 1;
const foldIn = (key, number) => keyOf(...threefry(keys[key], number));

function randomBits(key, n) {
  const [x, y] = threefry(keys[key], n);
  return x ^ y;
}

/** The n-th number, from 0 to 1, that belongs to a seed and a ply. */
function uniform(seed, ply, n) {
  const [x, y] = threefry(threefry([0, seed], ply), n);
  return ((x ^ y) >>> 9) / 2 ** 23;
}
