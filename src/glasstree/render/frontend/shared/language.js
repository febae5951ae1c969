// The page's own words. They are in the same catalogues as Python's, and the bundle brings those that it uses.

/** @type {Map<string, string>} */
let translations = new Map();

/** @param {Record<string, string>} byMessage */
export function setTranslations(byMessage) {
  translations = new Map(Object.entries(byMessage));
}

/**
 * Translate a whole sentence or label, which must be written out in double quotes, and fill in its named fields.
 * @param {string} message
 * @param {Record<string, string | number>} [fields]
 */
export function tr(message, fields = {}) {
  const template = translations.get(message) ?? message;
  return template.replace(/\{(\w+)\}/g, (_, name) => String(fields[name]));
}
