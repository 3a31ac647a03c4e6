# The job for a Prometheus that runs in the cluster without prometheus-operator. It must be allowed to watch pods.
scrape_configs:
  - job_name: gpumeter
    scrape_interval: 30s
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            label: app.kubernetes.io/name=gpumeter
    # The agent's own namespace and pod are left off, or every GPU would seem to be theirs.
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node
