/** Bundles the phone app into dist/phone. */
export async function buildPhone(_common) {}
