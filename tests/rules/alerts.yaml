# For `promtool test rules`. Each check lists all the alerts that fire, so it also shows that no other does.
rule_files: [../../deploy/helm/gpumeter/rules/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a GPU is lost, and back after a reboot; another is away for one scrape
    interval: 1m
    input_series:
      - {series: 'gpu_health_problem{instance="a",gpu="0",reason="lost",action="reboot"}', values: 1x10 stale}
      - {series: 'gpu_health_problem{instance="a",gpu="1",reason="missing",action="reboot"}', values: 1x10 stale}
      - {series: 'gpu_health_problem{instance="a",gpu="2",reason="lost",action="reboot"}', values: 1 stale}
    promql_expr_test:
      - expr: &so_far group by (alertname, instance, gpu) (last_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 1m
      - expr: *so_far
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="GpuLost",instance="a",gpu="0"}', value: 1}
          - {labels: '{alertname="GpuLost",instance="a",gpu="1"}', value: 1}
      - expr: &now group by (alertname, instance, gpu) (ALERTS{alertstate="firing"})
        eval_time: 11m

  - name: a stalled driver is one page and not one for each GPU; a short stall is none
    interval: 1m
    input_series:
      - {series: 'gpumeter_driver_state{instance="init",state="stalled"}', values: 1x30}
      - {series: 'gpumeter_gpu_fault{instance="init",gpu="0",state="stalled"}', values: 1x30}
      - {series: 'gpumeter_driver_state{instance="all",state="stalled"}', values: 1x30}
      - {series: 'gpu_health_problem{instance="all",gpu="0",reason="stalled",action="reset"}', values: 1x30}
      - {series: 'gpu_health_problem{instance="all",gpu="1",reason="stalled",action="reset"}', values: 1x30}
      - {series: 'gpu_health_problem{instance="some",gpu="0",reason="stalled",action="reset"}', values: 1x30}
      - {series: 'gpu_health_problem{instance="some",gpu="1",reason="failing",action="reset"}', values: 1x30}
      - {series: 'gpu_health_problem{instance="some",gpu="2",reason="stalled",action="reset"}', values: 1x2 stale}
      - {series: 'gpumeter_driver_state{instance="brief",state="stalled"}', values: 0 1 1 1 0x26}
      - {series: 'gpumeter_driver_state{instance="scaled-away",state="stalled"}', values: 1 stale}
    promql_expr_test:
      - {expr: *so_far, eval_time: 4m}
      - expr: *so_far
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="GpuDriverStalled",instance="init"}', value: 1}
          - {labels: '{alertname="GpuDriverStalled",instance="all"}', value: 1}
          - {labels: '{alertname="GpuStalled",instance="some",gpu="0"}', value: 1}
          - {labels: '{alertname="GpuStalled",instance="some",gpu="1"}', value: 1}

  - name: only an XID or a request of the driver that needs someone is a page
    interval: 1m
    input_series:
      - {series: 'gpu_health_problem{instance="a",gpu="0",reason="xid_79",action="reboot"}', values: 1x40}
      - {series: 'gpu_health_problem{instance="a",gpu="1",reason="xid_94",action="restart_application"}', values: 1x40}
      - {series: 'gpu_xid_errors_total{instance="a",gpu="2",xid="31"}', values: 1+5x40}
      - {series: 'gpu_xid_info{instance="a",gpu="2",xid="31",action="restart_application"}', values: 1x40}
      - {series: 'gpu_health_problem{instance="a",gpu="3",reason="recovery_action",action="reset"}', values: 1x40}
      - {series: 'gpu_health_problem{instance="a",gpu="4",reason="reset_required",action="reset"}', values: 1x40}
      - series: gpu_health_problem{instance="a",gpu="5",reason="recovery_action",action="restart_application"}
        values: 1x20 stale
    alert_rule_test:
      - alertname: GpuXidNeedsAction
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, gpu: 0, xid: 79, reason: xid_79, action: reboot}
            exp_annotations:
              summary: GPU 0 of a had XID 79
              description: Stop its workloads, then reboot the node. `gpumeter health` says what the XID means.
    promql_expr_test:
      - {expr: *so_far, eval_time: 0m}
      - expr: *so_far
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="GpuXidNeedsAction",instance="a",gpu="0"}', value: 1}
          - {labels: '{alertname="GpuDegraded",instance="a",gpu="1"}', value: 1}
          - {labels: '{alertname="GpuNeedsRecovery",instance="a",gpu="3"}', value: 1}
          - {labels: '{alertname="GpuNeedsRecovery",instance="a",gpu="4"}', value: 1}

  - name: uncorrected errors are a page, and corrected ones or those of the past are not
    interval: 1m
    input_series:
      - {series: 'gpu_health_problem{instance="a",gpu="0",reason="ecc_uncorrected",action="reset"}', values: 1x10}
      - {series: 'gpu_health_problem{instance="a",gpu="1",reason="remap_failed",action="replace"}', values: 1x10}
      - {series: 'gpu_health_problem{instance="a",gpu="2",reason="sram_errors",action="replace"}', values: 1x10}
      - {series: 'gpu_health_problem{instance="a",gpu="3",reason="remap_pending",action="reset"}', values: 1x10}
      - {series: 'gpu_health_problem{instance="a",gpu="4",reason="retirement_pending",action="reset"}', values: 1x10}
      - {series: 'gpu_ecc_errors_total{instance="a",gpu="5",severity="corrected",scope="volatile"}', values: 0+900x10}
      - {series: 'gpu_ecc_errors_total{instance="a",gpu="5",severity="uncorrected",scope="aggregate"}', values: 3x10}
    promql_expr_test:
      - {expr: *so_far, eval_time: 0m}
      - expr: group by (alertname, gpu, severity) (last_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="GpuEccUncorrected",gpu="0",severity="critical"}', value: 1}
          - {labels: '{alertname="GpuEccUncorrected",gpu="1",severity="critical"}', value: 1}
          - {labels: '{alertname="GpuEccUncorrected",gpu="2",severity="critical"}', value: 1}
          - {labels: '{alertname="GpuMemoryRepairPending",gpu="3",severity="warning"}', value: 1}
          - {labels: '{alertname="GpuMemoryRepairPending",gpu="4",severity="warning"}', value: 1}

  - name: heat is judged by each card's own limit
    interval: 1m
    input_series:
      - {series: 'gpu_throttled{instance="hot",gpu="0",reason="hw_thermal"}', values: 1 0 1 0 1 0 1 0 1 0 1}
      - {series: 'gpu_temperature_celsius{instance="hot",gpu="1"}', values: 82x10}
      - {series: 'gpu_temperature_threshold_celsius{instance="hot",gpu="1",threshold="slowdown"}', values: 82x10}
      - {series: 'gpu_temperature_margin_celsius{instance="hot",gpu="2"}', values: -3x10}
      - {series: 'gpu_temperature_margin_threshold_celsius{instance="hot",gpu="2",threshold="slowdown"}', values: -2x10}
      - {series: 'gpu_throttled{instance="well",gpu="0",reason="hw_thermal"}', values: 0 1 0x8}
      - {series: 'gpu_throttled{instance="well",gpu="0",reason="sw_power_cap"}', values: 1x10}
      - {series: 'gpu_temperature_celsius{instance="well",gpu="1"}', values: 91x10}
      - {series: 'gpu_temperature_threshold_celsius{instance="well",gpu="1",threshold="gpu_max"}', values: 90x10}
      - {series: 'gpu_temperature_threshold_celsius{instance="well",gpu="1",threshold="slowdown"}', values: 96x10}
      - {series: 'gpu_temperature_margin_celsius{instance="well",gpu="2"}', values: 0x10}
      - {series: 'gpu_temperature_margin_threshold_celsius{instance="well",gpu="2",threshold="slowdown"}', values: -2x10}
    promql_expr_test:
      - {expr: *so_far, eval_time: 4m}
      - expr: *so_far
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="GpuOverheating",instance="hot",gpu="0"}', value: 1}
          - {labels: '{alertname="GpuOverheating",instance="hot",gpu="1"}', value: 1}
          - {labels: '{alertname="GpuOverheating",instance="hot",gpu="2"}', value: 1}

  - name: the driver's throttling for heat matters when it lasts and there is work
    interval: 1m
    input_series:
      - {series: 'gpu_up{instance="working",gpu="0"}', values: 1x30}
      - {series: 'gpu_throttled{instance="working",gpu="0",reason="sw_thermal"}', values: 1x30}
      - {series: 'gpu_utilization_ratio{instance="working",gpu="0"}', values: 0.9x30}
      - {series: 'gpu_up{instance="idle",gpu="0"}', values: 1x30}
      - {series: 'gpu_throttled{instance="idle",gpu="0",reason="sw_thermal"}', values: 1x30}
      - {series: 'gpu_utilization_ratio{instance="idle",gpu="0"}', values: 0x30}
      - {series: 'gpu_up{instance="brief",gpu="0"}', values: 1x30}
      - {series: 'gpu_throttled{instance="brief",gpu="0",reason="sw_thermal"}', values: 0x10 1x4 0x14}
      - {series: 'gpu_up{instance="scaled-away",gpu="0"}', values: 1x9 stale}
      - {series: 'gpu_throttled{instance="scaled-away",gpu="0",reason="sw_thermal"}', values: 1x9 stale}
    promql_expr_test:
      - expr: *so_far
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="GpuSlowedByHeat",instance="working",gpu="0"}', value: 1}

  - name: links that stay down are a page, and those that are still training are not
    interval: 1m
    input_series:
      - {series: 'gpu_health_problem{instance="a",gpu="0",reason="nvlink_down",action="reset"}', values: 1x40}
      - {series: 'gpu_health_problem{instance="a",gpu="1",reason="fabric",action="reset"}', values: 1x40}
      - {series: 'gpu_health_problem{instance="a",gpu="2",reason="pcie_degraded",action="none"}', values: 1x40}
      - {series: 'gpu_health_problem{instance="boots",gpu="0",reason="nvlink_down",action="reset"}', values: 1x6 stale}
      - {series: 'gpu_health_problem{instance="boots",gpu="0",reason="fabric_waiting",action="none"}', values: 1x6 stale}
    alert_rule_test:
      - alertname: GpuDegraded
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, gpu: 2, reason: pcie_degraded, action: none}
            exp_annotations:
              summary: "GPU 2 of a works, with a problem: pcie_degraded"
              description: Have the card and its riser reseated. `gpumeter health` says more.
    promql_expr_test:
      - expr: *so_far
        eval_time: 29m
        exp_samples:
          - {labels: '{alertname="GpuNvlinkDown",instance="a",gpu="0"}', value: 1}
          - {labels: '{alertname="GpuNvlinkDown",instance="a",gpu="1"}', value: 1}

  - name: a workload that idles for an hour is one alert, however many GPUs it holds
    interval: 1m
    input_series:
      - {series: 'gpu_workload_idle_seconds{instance="a",gpu="0",namespace="n",pod="p",container="c"}', values: 0+60x70}
      - {series: 'gpu_workload_allocated{instance="a",gpu="0",namespace="n",pod="p",container="c"}', values: 1x70}
      - {series: 'gpu_workload_idle_seconds{instance="a",gpu="1",namespace="n",pod="p",container="c"}', values: 0+60x70}
      - {series: 'gpu_workload_allocated{instance="a",gpu="1",namespace="n",pod="p",container="c"}', values: 1x70}
      - {series: 'gpu_workload_idle_seconds{instance="notebook",gpu="0",user="u"}', values: 0+60x70}
      - {series: 'gpu_workload_memory_bytes{instance="notebook",gpu="0",user="u"}', values: 12884901888x70}
      - {series: 'gpu_workload_idle_seconds{instance="display",gpu="0",unit="gdm.service"}', values: 0+60x70}
      - {series: 'gpu_workload_memory_bytes{instance="display",gpu="0",unit="gdm.service"}', values: 4194304x70}
      - {series: 'gpu_workload_idle_seconds{instance="pauses",gpu="0",slurm_job="1"}', values: 0+60x50 0+60x19}
      - {series: 'gpu_workload_allocated{instance="pauses",gpu="0",slurm_job="1"}', values: 1x70}
      - {series: 'gpu_workload_allocated{instance="unmeasured",gpu="0",gpu_instance="7",pod="p"}', values: 1x70}
      - {series: 'gpu_workload_held_seconds_total{instance="unmeasured",gpu="0",gpu_instance="7",pod="p"}', values: 0+9x70}
    alert_rule_test:
      - {alertname: GpuHeldButIdle, eval_time: 59m}
      - alertname: GpuHeldButIdle
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, namespace: "n", pod: p, container: c}
            exp_annotations:
              summary: Pod n/p has left 2 of the GPUs or slices of a idle for an hour
              description: &ask Ask its owner to end it or to give them back, or see whether it hangs.
          - exp_labels: {severity: warning, instance: notebook, user: u}
            exp_annotations:
              summary: User u has left 1 of the GPUs or slices of notebook idle for an hour
              description: *ask

  - name: an upgrade that ends, a release and sleep raise nothing, and a driver that stays away does
    interval: 1m
    input_series:
      - {series: 'gpumeter_driver_state{instance="upgrade",state="version_mismatch"}', values: 1x9 0x50}
      - {series: 'gpumeter_driver_state{instance="upgrade",state="not_loaded"}', values: 0x9 1x14 0x35}
      - {series: 'gpumeter_driver_state{instance="upgrade",state="ok"}', values: 0x24 1x35}
      - {series: 'gpumeter_gpu_fault{instance="upgrade",gpu="0",state="no_driver"}', values: 1x24 stale}
      - {series: 'gpu_up{instance="upgrade",gpu="0"}', values: 0x24 1x35}
      - {series: 'gpumeter_driver_state{instance="released",state="released"}', values: 1x60}
      - {series: 'gpu_up{instance="released",gpu="0"}', values: 0x60}
      - {series: 'gpumeter_driver_state{instance="laptop",state="asleep"}', values: 1x60}
      - {series: 'gpu_up{instance="laptop",gpu="0"}', values: 0x60}
      - {series: 'gpumeter_driver_state{instance="broken",state="version_mismatch"}', values: 1x19 0x40}
      - {series: 'gpumeter_driver_state{instance="broken",state="not_loaded"}', values: 0x19 1x40}
    promql_expr_test:
      - {expr: *so_far, eval_time: 29m}
      - {expr: *so_far, eval_time: 30m, exp_samples: &broken [{labels: '{alertname="GpuDriverUnavailable",instance="broken"}', value: 1}]}
      - {expr: *so_far, eval_time: 60m, exp_samples: *broken}

  - name: what the agent cannot see is a warning
    interval: 1m
    input_series:
      - {series: 'gpumeter_gpu_fault{instance="a",gpu="0",state="denied"}', values: 1x40}
      - {series: 'gpumeter_gpu_fault{instance="a",gpu="1",state="crashed"}', values: 1x5 stale}
      - {series: 'gpumeter_gpu_fault{instance="a",gpu="2",state="lost"}', values: 1x40}
      - {series: 'gpu_health_status{instance="a",gpu="2"}', values: 2x40}
      - {series: 'gpumeter_source_up{instance="a",source="kubelet"}', values: 0x40}
      - {series: 'gpumeter_source_up{instance="b",source="kubernetes"}', values: 0x10 1x29}
      - {series: 'gpumeter_source_up{instance="without-root",source="containers"}', values: 0x40}
    promql_expr_test:
      - expr: *so_far
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="GpuUnreadable",instance="a",gpu="0"}', value: 1}
          - {labels: '{alertname="GpumeterOwnersUnknown",instance="a"}', value: 1}

  - name: an agent that stays down is known in any job, unlike a reboot, a node that has left or another exporter
    interval: 1m
    input_series:
      - {series: 'up{job="gpumeter",instance="never-up"}', values: 0x120}
      - {series: 'up{job="pods",instance="died"}', values: 1 0x100 1x18}
      - {series: 'gpumeter_build_info{job="pods",instance="died",version="1"}', values: 1 stale}
      - {series: 'up{job="pods",instance="another-exporter"}', values: 1 0x119}
      - {series: 'up{job="gpumeter",instance="reboots"}', values: 1 0x11 1x107}
      - {series: 'up{job="gpumeter",instance="scaled-away"}', values: 1 0x4 stale}
      - {series: 'gpumeter_build_info{job="gpumeter",instance="scaled-away",version="1"}', values: 1 stale}
    promql_expr_test:
      - expr: *now
        eval_time: 100m
        exp_samples: &down
          - {labels: '{alertname="GpumeterDown",instance="died"}', value: 1}
          - &never_up {labels: '{alertname="GpumeterDown",instance="never-up"}', value: 1}
      - {expr: *now, eval_time: 103m, exp_samples: [*never_up]}
      - {expr: *so_far, eval_time: 120m, exp_samples: *down}
