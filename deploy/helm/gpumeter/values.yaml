# docs/kubernetes.md explains the choices.

image:
  # Build the image, push it to your registry, and name it here.
  repository: localhost/gpumeter
  # Empty for the chart's version.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The time between samples.
interval: 5s
# The names to serve. Add dcgm for dashboards that were made for dcgm-exporter.
metrics: [native]
# Labels of workloads' pods to put on gpu_workload_info. KEY* is every key that starts so.
workloadLabels: []
# Serve the simulator's GPUs on every node, to try the chart where there are none.
demo: false
# More flags for `gpumeter serve`.
extraArgs: []

# Read the kernel's log for XIDs 79, 119 and 120, which makes the pod privileged.
# A lost or stalled GPU is caught without it.
kernelLog: false
# For MIG, and wherever no NVIDIA runtime gives an unprivileged pod the GPUs.
privileged: false
# `auto` is `nvidia` if the cluster has such a RuntimeClass. Empty for the node's default runtime.
runtimeClassName: auto
# Where SELinux is enforced, a container's own type may see neither other pods' processes nor the kubelet's socket.
seLinuxType: spc_t
# Let the agent list and watch pods, and list ResourceSlices. Without it pods still have their names, but no
# controller, image or labels, and HAMi's allocations are unknown.
apiAccess: true

hostPaths:
  podResources: /var/lib/kubelet/pod-resources
  # Its file names name pods while the API cannot. Empty to leave it out.
  containerLogs: /var/log/containers
  # Names the users of what runs outside Kubernetes. Empty on a host that has no such file.
  passwd: /etc/passwd
  # The agent's own folder, and the only one that it writes to. It keeps a GPU failed when the pod is replaced.
  state: /run/gpumeter

# A node with any one of these has GPUs. Empty for every node.
gpuNodeLabels:
  - nvidia.com/gpu.present=true
  - feature.node.kubernetes.io/pci-10de.present=true
  - feature.node.kubernetes.io/pci-0300_10de.present=true
  - feature.node.kubernetes.io/pci-0302_10de.present=true
  - cloud.google.com/gke-accelerator
  - eks.amazonaws.com/instance-gpu-manufacturer=nvidia
  - karpenter.k8s.aws/instance-gpu-manufacturer=nvidia
  - kubernetes.azure.com/accelerator=nvidia
# A node must have all of these as well.
nodeSelector: {}
# A node that is tainted for a failed GPU must still be watched.
tolerations:
  - operator: Exists
priorityClassName: ""

port: 9400
hostNetwork: false
tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes it.
  secretName: ""
  # Admit only clients with a certificate from that ca.crt.
  requireClientCertificate: false
# A bcrypt hash for each user, from `htpasswd -nBC 10 USER`.
basicAuthUsers: {}
# If not empty, a NetworkPolicy lets only these peers reach the port.
allowFrom: []

serviceMonitor:
  # `auto` where the cluster has prometheus-operator's resource; or true, or false.
  enabled: auto
  # What your Prometheus selects by, such as `release: kube-prometheus-stack`.
  labels: {}
  interval: 30s
  # Also store a workload's labels as exported_namespace, exported_pod and exported_container.
  exportedLabels: false
  # These four are as in a ServiceMonitor's endpoint. By default, TLS is verified against tls.secretName's ca.crt.
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
  metricRelabelings: []

rules:
  # As for the ServiceMonitor.
  enabled: auto
  labels: {}
  # Names of alerts to leave out.
  disabledAlerts: []

dashboards:
  # A ConfigMap for Grafana's sidecar. `auto` is wherever there is a ServiceMonitor.
  enabled: auto
  # Empty for the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

# There is no limit on CPU, since an agent that is held back calls its GPUs stalled.
resources:
  requests:
    cpu: 20m
    memory: 64Mi
  limits:
    memory: 512Mi
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 10%
podLabels: {}
podAnnotations: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
# For `helm template`: add the Namespace, with the label that lets Pod Security admit the agent.
createNamespace: false
