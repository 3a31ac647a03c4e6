# gpumeter's alerts, for Prometheus's rule_files. `critical` is worth a page, and `warning` a ticket.
# Most follow the agent's verdict, which a healthy GPU keeps while it is released or asleep.
groups:
  - name: gpumeter-alerts
    rules:
      - alert: GpuLost
        expr: gpu_health_problem{reason=~"lost|missing"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} is {{ $labels.reason }}
          description: >-
            Drain the node and reboot it. If the GPU stays away or is lost again, have its seating, power and cooling
            checked.

      # A driver that answers only now and then counts too.
      - alert: GpuDriverStalled
        expr: max without (state) (avg_over_time(gpumeter_driver_state{state="stalled"}[2m])) > 0.5
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The NVIDIA driver of {{ $labels.instance }} does not answer
          description: >-
            Its workloads are likely to hang too. Look for XID 119 or 120 in the kernel's log, then drain the node and
            reboot it.

      - alert: GpuStalled
        expr: |
          gpu_health_problem{reason=~"stalled|failing"}
          unless on (job, instance) ALERTS{alertname="GpuDriverStalled"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} is {{ $labels.reason }}
          description: >-
            Calls to it hang or fail, and `gpumeter health` names them. Stop its workloads and reset it, or else reboot
            the node.

      - alert: GpuXidNeedsAction
        expr: |
          label_replace(
            gpu_health_problem{reason=~"xid_.+", action=~"reset|reboot|replace"}, "xid", "$1", "reason", "xid_(.+)"
          )
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} had XID {{ $labels.xid }}
          description: >-
            Stop its workloads, then {{ $labels.action }} {{ if eq $labels.action "reboot" }}the node{{ else }}the
            GPU{{ end }}. `gpumeter health` says what the XID means.

      - alert: GpuNeedsRecovery
        expr: gpu_health_problem{reason=~"reset_required|recovery_action", action=~"reset|reboot"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The driver of {{ $labels.instance }} asks for a {{ $labels.action }} because of GPU {{ $labels.gpu }}
          description: >-
            Stop its workloads, then {{ $labels.action }} {{ if eq $labels.action "reboot" }}the node{{ else }}the
            GPU{{ end }}.

      - alert: GpuEccUncorrected
        expr: gpu_health_problem{reason=~"ecc_uncorrected|remap_failed|sram_errors"}
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} has memory errors that ECC could not correct
          description: >-
            Stop its workloads and {{ $labels.action }} the GPU. Do not trust what they have computed since the error.

      # Corrected errors can cause this, so it is no page.
      - alert: GpuMemoryRepairPending
        expr: gpu_health_problem{reason=~"remap_pending|retirement_pending"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} still uses memory that it has found bad
          description: Reset the GPU between jobs, which takes that memory out of use.

      # A GPU that protects itself cools for a moment, so one cool reading does not clear this.
      - alert: GpuOverheating
        expr: |
          max without (reason) (max_over_time(gpu_throttled{reason="hw_thermal"}[2m])) == 1
          or
          max_over_time(gpu_temperature_celsius[2m])
            >= ignoring (threshold) (gpu_temperature_threshold_celsius{threshold="slowdown"} > 0)
          or
          min_over_time(gpu_temperature_margin_celsius[2m])
            <= ignoring (threshold) gpu_temperature_margin_threshold_celsius{threshold="slowdown"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} is hot enough for the hardware to cut its clocks
          description: >-
            It shuts down a few degrees higher. Take the load off it, and check the fans, the airflow or the coolant.

      # Some GPUs give this reason while they have nothing to do, which costs no one anything.
      - alert: GpuSlowedByHeat
        expr: |
          max without (reason) (avg_over_time(gpu_throttled{reason="sw_thermal"}[10m])) > 0.5
          and gpu_up == 1
          unless avg_over_time(gpu_utilization_ratio[10m]) < 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The driver holds down the clocks of GPU {{ $labels.gpu }} of {{ $labels.instance }} for heat
          description: >-
            It slows every job that waits for it. Compare its temperature with its neighbours', and check its cooling.

      # Links train, and Fabric Manager starts, some time after the driver has loaded.
      - alert: GpuNvlinkDown
        expr: gpu_health_problem{reason=~"nvlink_down|fabric"}
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: >-
            GPU {{ $labels.gpu }} of {{ $labels.instance }} has {{ if eq $labels.reason "fabric" }}an unhealthy NVSwitch
            fabric{{ else }}NVLinks down{{ end }}
          description: >-
            Jobs on several GPUs will fail or slow down. Drain the node, see that Fabric Manager runs if it has
            NVSwitches, and reset its GPUs.

      - alert: GpuDegraded
        expr: gpu_health_problem{action=~"none|restart_application"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} works, with a problem: {{ $labels.reason }}"
          description: >-
            {{ if eq $labels.reason "pcie_degraded" }}Have the card and its riser reseated.
            {{- else if eq $labels.reason "hardware_throttling" }}Check the power supplies and the cooling.
            {{- else if eq $labels.reason "fabric_waiting" }}See that Fabric Manager runs and matches the driver.
            {{- else if eq $labels.action "restart_application" }}Restart its workloads, and reset it between jobs.
            {{- else }}Reset it between jobs.{{ end }} `gpumeter health` says more.

      # Without a scheduler, a gibibyte tells a forgotten notebook from a display server.
      - alert: GpuHeldButIdle
        expr: |
          count without (gpu, uuid, gpu_instance) (
            gpu_workload_idle_seconds > 3600
            and (gpu_workload_allocated == 1 or gpu_workload_memory_bytes >= 2 ^ 30)
          )
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if $labels.pod }}Pod {{ $labels.namespace }}/{{ $labels.pod }}
            {{- else if $labels.slurm_job }}Job {{ $labels.slurm_job }} of {{ $labels.user }}
            {{- else if $labels.container }}Container {{ $labels.container }}
            {{- else if $labels.unit }}Service {{ $labels.unit }}
            {{- else }}User {{ $labels.user }}{{ end }} has left {{ $value }} of the GPUs or slices of
            {{ $labels.instance }} idle for an hour
          description: Ask its owner to end it or to give them back, or see whether it hangs.

      # An upgrade passes through several of these states, and is over in less time.
      - alert: GpuDriverUnavailable
        expr: sum without (state) (gpumeter_driver_state{state!~"ok|released|asleep|stalled"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: gpumeter cannot use the NVIDIA driver of {{ $labels.instance }}
          description: >-
            Its GPUs are not watched, and new workloads may not start. Run `gpumeter doctor` where the agent runs, for
            the cause and the fix.

      - alert: GpuUnreadable
        expr: |
          max without (state, call) (gpumeter_gpu_fault{state!="no_driver"})
          unless gpu_health_status == 2
          unless on (job, instance) ALERTS{alertname=~"GpuDriverStalled|GpuDriverUnavailable"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: gpumeter cannot read GPU {{ $labels.gpu }} of {{ $labels.instance }}
          description: The GPU may well be healthy. Run `gpumeter doctor` where the agent runs, for the cause and the fix.

      # In a job of another name, an agent is known by what it has served, and after that by this alert.
      # A node that is scaled away has no `up` at all, and one that reboots is back in less time.
      - alert: GpumeterDown
        expr: |
          up{job="gpumeter"} == 0
          or
          up == 0 and on (job, instance) (last_over_time(gpumeter_build_info[30m]) or ALERTS{alertname="GpumeterDown"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Prometheus cannot scrape gpumeter on {{ $labels.instance }}
          description: >-
            Its GPUs raise no alerts and are billed to no one. Check that the node is up, then the agent's log and the
            target's error in Prometheus.

      - alert: GpumeterOwnersUnknown
        expr: gpumeter_source_up{source=~"proc|kubernetes|kubelet"} == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: gpumeter on {{ $labels.instance }} cannot read its source of owners `{{ $labels.source }}`
          description: >-
            Workloads may lack their names or allocations. Run `gpumeter doctor` where the agent runs, for the cause and
            the fix.
