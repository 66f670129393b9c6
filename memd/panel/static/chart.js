import { empty, h, svg } from "./dom.js";
import { number, t } from "./language.js";

const HEIGHT = 100;
const FEWEST_SLOTS = 12;

/** Each bar has a `label` and one value for each of `series`. Later series are drawn over earlier ones, or `stacked` on them. */
export function barChart(title, series, bars, { stacked = false } = {}) {
  const tops = (values) => values.map((value, at) => (stacked ? values.slice(0, at).reduce((sum, one) => sum + one, value) : value));
  const top = Math.ceil(Math.max(...bars.flatMap((bar) => tops(bar.values))));
  if (!top) return h("figure", { class: "card" }, h("figcaption", {}, h("h3", {}, title)), empty(t("allZero")));
  const slots = Math.max(FEWEST_SLOTS, bars.length);
  const width = slots / bars.length;
  const drawn = bars.map(({ label, values }, index) => svg("g", {},
    svg("title", {}, `${label}: ${values.map((value, at) => `${series[at].name} ${number(value)}`).join(", ")}`),
    values.map((value, at) => {
      const height = (value / top) * HEIGHT;
      return svg("rect", { class: series[at].tone, x: (index + 0.5) * width - 0.35, width: 0.7, y: HEIGHT - (tops(values)[at] / top) * HEIGHT, height });
    }),
  ));
  const legend = series.length > 1 && series.map(({ name, tone }) => h("span", { class: `legend ${tone}` }, name));
  return h("figure", { class: "card" },
    h("figcaption", { class: "heading" }, h("h3", {}, title), h("small", {}, legend)),
    h("small", {}, number(top)),
    svg("svg", { viewBox: `0 0 ${slots} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": title }, drawn),
    h("small", { class: "axis" }, h("span", {}, bars[0].label), h("span", {}, bars.at(-1).label)),
  );
}
