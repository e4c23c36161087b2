export const complianceSections = {};
