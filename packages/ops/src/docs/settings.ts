export const docsSections = {};
