# The account through which the ops crew reads a cluster. See docs/ops-kubernetes.md.
apiVersion: v1
kind: Namespace
metadata:
  name: agent-cpr
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ops-reader
  namespace: agent-cpr
automountServiceAccountToken: false
---
# The cluster fills this in with its CA certificate and a token that does not expire.
apiVersion: v1
kind: Secret
metadata:
  name: ops-reader-token
  namespace: agent-cpr
  annotations:
    kubernetes.io/service-account.name: ops-reader
type: kubernetes.io/service-account-token
---
# Each resource is named: a * in the core group would take in secrets and pods/exec.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agent-cpr-ops-reader
rules:
  - apiGroups: ['']
    resources: [namespaces, nodes, pods, persistentvolumeclaims, events]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list]
  # Only Kubescape needs the rest.
  - apiGroups: ['']
    resources: [services, serviceaccounts]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [get, list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: agent-cpr-ops-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: agent-cpr-ops-reader
subjects:
  - kind: ServiceAccount
    name: ops-reader
    namespace: agent-cpr
