import en from "./strings-en.js";
import zh from "./strings-zh.js";

const TABLES = { en, zh };

export const language = () => localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
export const locale = () => (language() === "zh" ? "zh-CN" : "en");

/** An entry is a string, or a pair of them for one and for several of `n`. */
export function t(key, values = {}) {
  const entry = TABLES[language()][key];
  if (entry === undefined) throw new Error(`No string for ${key}`);
  const text = Array.isArray(entry) ? entry[values.n === 1 ? 0 : 1] : entry;
  return text.replace(/\{(\w+)\}/g, (_, name) => (typeof values[name] === "number" ? number(values[name]) : values[name]));
}

/** For words of the daemon, which may be newer than this page. */
export const named = (group, word, otherwise = word) => TABLES[language()][`${group}.${word}`] ?? otherwise;

export const number = (value) => value.toLocaleString(locale(), { maximumFractionDigits: 2 });
export const percent = (share) => share.toLocaleString(locale(), { style: "percent" });
export const moment = (iso) => iso && new Date(iso).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });
export const clock = (iso) => new Date(iso).toLocaleTimeString(locale(), { timeStyle: "short" });
export const localDay = (iso) => new Date(iso).toLocaleDateString(locale(), { dateStyle: "full" });
export const day = (iso) => new Date(iso).toLocaleDateString(locale(), { month: "short", day: "numeric", timeZone: "UTC" });
