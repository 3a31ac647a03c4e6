# For `promtool test rules`. A counter that rises by 60 a minute is one GPU, or one watt.
rule_files: [../../deploy/helm/gpumeter/rules/recording.yaml]
evaluation_interval: 1m
tests:
  - name: pods add up to their Deployment and jobs to their account, through a restart of an agent
    interval: 1m
    input_series:
      - {series: 'gpu_workload_info{gpu="0",kind="pod",namespace="n",pod="a",owner_kind="Deployment",owner_name="d"}', values: 1x20}
      - {series: 'gpu_workload_held_seconds_total{gpu="0",kind="pod",namespace="n",pod="a"}', values: 0+60x20}
      - {series: 'gpu_workload_busy_seconds_total{gpu="0",kind="pod",namespace="n",pod="a"}', values: 0+45x20}
      - {series: 'gpu_workload_energy_joules_total{gpu="0",kind="pod",namespace="n",pod="a"}', values: 0+30000x20}
      - {series: 'gpu_workload_info{gpu="1",kind="pod",namespace="n",pod="b",owner_kind="Deployment",owner_name="d"}', values: 1x20}
      - {series: 'gpu_workload_held_seconds_total{gpu="1",kind="pod",namespace="n",pod="b"}', values: 0+60x17 60+60x2}
      - {series: 'gpu_workload_busy_seconds_total{gpu="1",kind="pod",namespace="n",pod="b"}', values: 0+15x17 15+15x2}
      - {series: 'gpu_workload_energy_joules_total{gpu="1",kind="pod",namespace="n",pod="b"}', values: 0+6000x17 6000+6000x2}
      - {series: 'gpu_workload_info{gpu="2",kind="slurm_job",slurm_job="1",user="u",account="x"}', values: 1x20}
      - {series: 'gpu_workload_held_seconds_total{gpu="2",kind="slurm_job",slurm_job="1",user="u"}', values: 0+60x20}
      - {series: 'gpu_workload_busy_seconds_total{gpu="2",kind="slurm_job",slurm_job="1",user="u"}', values: 0x20}
      - {series: 'gpu_workload_held_seconds_total{gpu="3",kind="idle"}', values: 0+60x20}
    promql_expr_test:
      - expr: "workload:gpu_held_seconds:rate5m{pod='b'} + 0"
        eval_time: 20m
        exp_samples: [{labels: '{kind="pod",namespace="n",pod="b"}', value: 1}]
      - expr: owner:gpu_held_seconds:rate5m + 0
        eval_time: 20m
        exp_samples:
          - {labels: &deployment '{kind="pod",namespace="n",owner_kind="Deployment",owner_name="d"}', value: 2}
          - {labels: &account '{kind="slurm_job",user="u",account="x"}', value: 1}
          - {labels: '{kind="idle"}', value: 1}
      - expr: owner:gpu_busy_seconds:rate5m + 0
        eval_time: 20m
        exp_samples: [{labels: *deployment, value: 1}, {labels: *account, value: 0}]
      - expr: owner:gpu_unused_seconds:rate5m + 0
        eval_time: 20m
        exp_samples: [{labels: *deployment, value: 1}, {labels: *account, value: 1}]
      - expr: owner:gpu_energy_joules:rate5m + 0
        eval_time: 20m
        exp_samples: [{labels: *deployment, value: 600}]

  - name: use that was not measured is never unused, and nor is more than a fair share
    interval: 1m
    input_series:
      - {series: 'gpu_workload_held_seconds_total{kind="user",user="never"}', values: 0+60x10}
      - {series: 'gpu_workload_held_seconds_total{kind="user",user="partly"}', values: 0+60x10}
      - {series: 'gpu_workload_busy_seconds_total{kind="user",user="partly"}', values: 0+60x6 stale _ 420 480}
      - {series: 'gpu_workload_held_seconds_total{kind="user",user="greedy"}', values: 0+30x10}
      - {series: 'gpu_workload_busy_seconds_total{kind="user",user="greedy"}', values: 0+54x10}
      - {series: 'gpu_workload_held_seconds_total{kind="unattributed"}', values: 0+60x10}
      - {series: 'gpu_workload_busy_seconds_total{kind="unattributed"}', values: 0x10}
    promql_expr_test:
      - expr: owner:gpu_unused_seconds:rate5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{kind="user",user="greedy"}', value: 0}]

  - name: a pod whose name passes to another controller is counted once
    interval: 1m
    input_series:
      - {series: 'gpu_workload_info{kind="pod",pod="a",owner_name="old"}', values: 1x8 stale}
      - {series: 'gpu_workload_info{kind="pod",pod="a",owner_name="new"}', values: _x9 1x1}
      - {series: 'gpu_workload_held_seconds_total{kind="pod",pod="a"}', values: 0+60x10}
    promql_expr_test:
      - expr: sum(owner:gpu_held_seconds:rate5m)
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 1}]
