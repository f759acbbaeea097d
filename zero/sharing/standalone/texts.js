// Fills in the templates of `texts.py`.

function filled(template, values) {
  const text = ({ value, options, format }) => (options ? filled(options.at(values[value]), values) : formatted(values[value], format));
  return template.map((part) => (typeof part === "string" ? part : text(part))).join("");
}

/** As Python's `format`, by the parts of its specification. */
function formatted(number, { fill, align, plus, width, digits, kind, isFloat }) {
  let text = isFloat && Number.isInteger(number) ? number.toFixed(1) : `${number}`;
  if (kind === "f") text = number.toFixed(digits ?? 6);
  else if (kind === "%") text = `${(100 * number).toFixed(digits ?? 6)}%`;
  else if (kind === "g" || digits) text = `${+number.toPrecision(+digits || 6)}`;
  if (plus && number >= 0) text = `+${text}`;
  return text[align === "<" ? "padEnd" : "padStart"](width ?? 0, fill ?? " ");
}
