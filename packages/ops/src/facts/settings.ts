export const factsSections = {};
