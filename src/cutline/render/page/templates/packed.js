// The reverse of `packed` in Python.
const unpack = (packed) => {
  let last;
  return packed.split("|").map((text) => (last = text || last).trim());
};
