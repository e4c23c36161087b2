export const digestSections = {};
