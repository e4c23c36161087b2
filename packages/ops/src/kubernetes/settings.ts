export const kubernetesSections = {};
