from pytest import approx

from prometheus import Prometheus
from support import up
from tools.harness import BINARY, Agent


def test_a_real_prometheus_scrapes_the_demo_and_energy_matches_power(tmp_path):
    command = [
        BINARY,
        "serve",
        "--demo",
        "--interval=1s",
        "--web.listen-address=127.0.0.1:0",
        f"--path.runtime={tmp_path}",
    ]
    with Agent(command, tmp_path) as agent, Prometheus(tmp_path, agent) as prometheus:
        served = agent.until(lambda metrics: len(up(metrics)) == 8 and metrics.select("gpu_sm_activity_ratio"))
        prometheus.await_history(61)
        assert [value for _, value in prometheus.query("min_over_time(up[1m])")] == [1]
        assert prometheus.query("scrape_samples_scraped")[0][1] >= len(list(served))
        ratios = prometheus.query("rate(gpu_energy_joules_total[1m]) / avg_over_time(gpu_power_watts[1m])")
        assert [value for _, value in ratios] == approx([1] * 8, abs=0.05)
        gaps = prometheus.query("rate(gpu_busy_seconds_total[1m]) - avg_over_time(gpu_utilization_ratio[1m])")
        assert [value for _, value in gaps] == approx([0] * 8, abs=0.05)
