// What has been typed and not saved. It outlives paging, other screens and a reload, and closing the tab asks first.
const PREFIX = "draft:";

export const readDraft = (key) => JSON.parse(sessionStorage.getItem(PREFIX + key));
export const dropDraft = (key) => sessionStorage.removeItem(PREFIX + key);
export const keepDraft = (key, value) => (value ? sessionStorage.setItem(PREFIX + key, JSON.stringify(value)) : dropDraft(key));

/** The same for a global memory, whichever project is open. */
export const draftKey = (form, { scope, cwd, id = "" }) => JSON.stringify([form, scope === "project" && cwd, id]);

addEventListener("beforeunload", (event) => {
  if (Object.keys(sessionStorage).some((key) => key.startsWith(PREFIX))) event.preventDefault();
});
