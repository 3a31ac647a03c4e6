# gpumeter's recording rules, for Prometheus's rule_files. A rate of seconds is a number of GPUs, and one of joules is watts.
groups:
  - name: gpumeter-owners
    rules:
      # Each workload, over all its GPUs and nodes.
      - record: workload:gpu_held_seconds:rate5m
        expr: sum by (kind, namespace, pod, container, slurm_job, unit, user) (rate(gpu_workload_held_seconds_total[5m]))
      - record: workload:gpu_busy_seconds:rate5m
        expr: sum by (kind, namespace, pod, container, slurm_job, unit, user) (rate(gpu_workload_busy_seconds_total[5m]))
      - record: workload:gpu_energy_joules:rate5m
        expr: sum by (kind, namespace, pod, container, slurm_job, unit, user) (rate(gpu_workload_energy_joules_total[5m]))
      # Only where use was measured in every scrape. On a shared GPU, a workload can be busy for more than its part.
      - record: workload:gpu_unused_seconds:rate5m
        expr: |
          sum by (kind, namespace, pod, container, slurm_job, unit, user) (
            clamp_min(
              rate(gpu_workload_held_seconds_total{kind!="unattributed"}[5m]) - rate(gpu_workload_busy_seconds_total[5m]),
              0
            )
            and count_over_time(gpu_workload_busy_seconds_total[5m]) == count_over_time(gpu_workload_held_seconds_total[5m])
          )

      # One row for each workload, though a pod's name may have passed to another controller.
      - record: workload:gpu_owner:info
        expr: |
          topk by (kind, namespace, pod, container, slurm_job, unit, user) (
            1,
            group by (kind, namespace, pod, container, slurm_job, unit, user, account, owner_kind, owner_name) (
              last_over_time(gpu_workload_info[5m])
            )
          )
          or ignoring (account, owner_kind, owner_name) workload:gpu_held_seconds:rate5m ^ 0

      # Each owner, which outlasts its pods and jobs.
      - record: owner:gpu_held_seconds:rate5m
        expr: |
          sum without (pod, slurm_job) (
            workload:gpu_held_seconds:rate5m
            * ignoring (account, owner_kind, owner_name) group_right () workload:gpu_owner:info
          )
      - record: owner:gpu_busy_seconds:rate5m
        expr: |
          sum without (pod, slurm_job) (
            workload:gpu_busy_seconds:rate5m
            * ignoring (account, owner_kind, owner_name) group_right () workload:gpu_owner:info
          )
      - record: owner:gpu_unused_seconds:rate5m
        expr: |
          sum without (pod, slurm_job) (
            workload:gpu_unused_seconds:rate5m
            * ignoring (account, owner_kind, owner_name) group_right () workload:gpu_owner:info
          )
      - record: owner:gpu_energy_joules:rate5m
        expr: |
          sum without (pod, slurm_job) (
            workload:gpu_energy_joules:rate5m
            * ignoring (account, owner_kind, owner_name) group_right () workload:gpu_owner:info
          )
