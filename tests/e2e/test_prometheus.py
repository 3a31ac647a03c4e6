import re

from pytest import approx

from support import prometheus_for, up
from tools.harness import BINARY, ROOT, Agent, wait_for


def test_a_real_prometheus_scrapes_the_demo_and_answers_the_manuals_queries(tmp_path):
    command = [
        BINARY,
        "serve",
        "--demo",
        "--interval=1s",
        "--web.listen-address=127.0.0.1:0",
        f"--path.runtime={tmp_path}",
    ]
    with Agent(command, tmp_path) as agent, prometheus_for(tmp_path, {"node": agent.port}) as prometheus:
        served = agent.until(lambda metrics: len(up(metrics)) == 8 and metrics.select("gpu_sm_activity_ratio"))
        prometheus.await_history(61)
        # A scrape has 1 s, which a busy host can use up. No scrape may fail for any other reason.
        assert not prometheus.rows("count_over_time((up == 0 and scrape_duration_seconds < 0.9)[1m:500ms])")
        assert prometheus.query("quantile_over_time(0.5, scrape_samples_scraped[1m])")[0] >= len(list(served))
        ratios = prometheus.query("rate(gpu_energy_joules_total[1m]) / avg_over_time(gpu_power_watts[1m])")
        assert ratios == approx([1] * 8, abs=0.05)
        gaps = prometheus.query("rate(gpu_busy_seconds_total[1m]) - avg_over_time(gpu_utilization_ratio[1m])")
        assert gaps == approx([0] * 8, abs=0.05)
        queries = re.search(r"```promql\n(.*?)```", (ROOT / "docs/attribution.md").read_text(), re.DOTALL)[1].split(
            "\n\n"
        )
        # The demo has run for a minute, not an hour.
        answers = [
            wait_for(lambda: prometheus.rows(query.replace("> 3600", "> 30")), f"an answer to {query}")
            for query in queries
        ]
        assert len(answers) == 8
        assert [(labels["slurm_job"], labels["gpu"]) for labels, _ in answers[1]] == [("4230", "3")]
        assert {labels["slurm_job"]: value for labels, value in answers[5]} == approx(
            {"4211": 0.94, "4230": 0}, abs=0.05
        )
