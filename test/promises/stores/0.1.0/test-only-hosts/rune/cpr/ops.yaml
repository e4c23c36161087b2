digest:
  skip: [fact-age, units, containers, proxmox, logs, edge, ci, kubescape-summary, jobs, gateways]
  disks: { warning: 80% }
