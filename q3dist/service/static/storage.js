// What a tab keeps through a reload. Where a browser forbids storage, it lasts until then.

const kept = new Map();

export function recall(key) {
  try {
    return sessionStorage.getItem(`q3dist-${key}`) ?? kept.get(key);
  } catch {
    return kept.get(key);
  }
}

export function remember(key, text) {
  kept.set(key, text);
  try {
    sessionStorage.setItem(`q3dist-${key}`, text);
  } catch {}
}
