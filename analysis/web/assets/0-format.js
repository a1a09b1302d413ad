/** @type {Record<string, [number, string][]>} */
const scales = {
  s: [
    [1, " s"],
    [1e-3, " ms"],
    [1e-6, " µs"],
    [1e-9, " ns"],
  ],
  By: [
    [1e12, " TB"],
    [1e9, " GB"],
    [1e6, " MB"],
    [1e3, " kB"],
    [1, " B"],
  ],
};
const fourDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const allDigits = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * Writes a value for people.
 * @param {number | null} x null if it is unknown
 * @param {string} unit "s", "By", another, or none for a count
 * @returns {string}
 */
function amount(x, unit) {
  if (x === null) return "–";
  if (x === 0) return "0";
  const steps = scales[unit] ?? [[1, unit && ` ${unit}`]];
  const [size, name] = steps.find(([least]) => Math.abs(x) >= least * 0.99995) ?? steps[steps.length - 1];
  return (Math.abs(x / size) >= 1000 ? allDigits : fourDigits).format(x / size) + name;
}

/**
 * @param {number | null} share from 0 to 1
 * @returns {string}
 */
function percent(share) {
  return share === null || !Number.isFinite(share) ? "–" : `${(100 * share).toFixed(1)}%`;
}
