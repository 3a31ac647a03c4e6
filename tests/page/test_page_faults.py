"""What is wrong is named, and old numbers never pass for live ones."""

import json
import re
import signal

from hosts import as_user, gpu, host, on_gpu
from machine import Machine
from screen import CALM, DASH
from tools.harness import SIMULATOR

SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_a_lost_a_hot_and_an_unfit_gpu_whatever_the_browsers_clock_says(node, screen, expect):
    screen.page.add_init_script("{ const now = Date.now; Date.now = () => now() + 86400e3; }")
    hot = gpu(1, on_gpu(100, 90))
    hot["answers"].update({"CurrentClocksEventReasons": 0x24, "Temperature 0": 91, "TemperatureV": [0, 91]})
    node.load(gpus=[gpu(0, on_gpu(101, 50)), hot, gpu(2), gpu(3)], host=host(as_user(100, 1000), as_user(101, 1001)))
    screen.open(node.start(interval=CALM))
    screen.says(screen.card(1).locator(".remark"), "throttled: heat, power cap")
    screen.meters_say(1, {"Temp": "91°C hot"})
    screen.says(screen.tile("Health"), "Health Good no XIDs")
    screen.says(screen.card(0).locator(".holders"), "user bo")

    node.edit(faults=[{"gpu": 0, "error": "GPU_IS_LOST"}], events=[{"gpu": 2, "xid": 48}])
    screen.says(screen.page.locator("article header .chip"), "lost busy unfit free")
    screen.says(screen.card(0).locator(".remark"), "The GPU is lost; reboot the host")
    screen.says(screen.card(0).locator(".hero"), f"Load {DASH}")
    expect(screen.card(0).locator(".meter")).to_have_count(0)
    screen.says(screen.tile("Health"), "Health 2 failed GPU 0, 2")
    screen.says(screen.tile("Free"), "Free 1 of 4 GPU 3")
    screen.says(screen.tile("GPU load"), "GPU load, on 3 of 4 30%")
    screen.says(screen.panel("Workloads").get_by_role("row").filter(has_text="user bo"), "user bo 0 unknown .*")
    screen.says(
        screen.panel("Recent XIDs").locator("tbody"),
        rf"48 2 \d+s ago 1 An uncorrected memory error hardware reset the GPU {DASH}",
    )
    screen.chart_says(0, "Load", "from 50% to 50%")
    screen.says(screen.latest_readout(0, "Load"), rf"\d+s ago Load {DASH} Memory bus {DASH}")
    expect(screen.page).to_have_title(re.compile("^2 failed"))
    assert screen.barriers() == []
    node.edit(faults=[])
    screen.says(screen.standing(0), "busy")


def test_a_stuck_gpu_is_old_before_the_agent_calls_it_stalled(node, screen):
    node.load(gpus=[gpu(0, on_gpu(100, 50)), gpu(1)], host=host(as_user(100, 1000)))
    screen.open(node.start(interval=60))
    screen.says(screen.column("Processes", "Memory"), "1.0G")
    node.edit(faults=[{"gpu": 0, "call": "UtilizationRates", "hang": True}])
    screen.says(screen.page.locator(".liveness, article header .chip"), r"Live \d+s old free")
    screen.says(screen.tile("Health"), "Health 1 unknown GPU 0")
    screen.says(screen.column("Processes", "Memory"), DASH)


def test_an_xid_names_its_workload_and_a_release_is_no_fault(node, screen):
    node.load(gpus=[gpu(0, on_gpu(100, 50))], host=host(as_user(100, 1000)))
    machine = Machine(node)
    screen.open(machine.start(interval=CALM))
    screen.says(screen.card(0).locator(".holders"), "user ann")
    machine.xid(0, 31, "pid=100, name=python, Ch 8")
    screen.says(screen.panel("Recent XIDs").locator("tbody"), "31 0 .* user ann")
    assert machine.run("release", "--timeout=60").returncode == 0
    screen.says(screen.standing(0), "released")
    screen.says(screen.tile("Health"), "Health Good 1 XID")
    screen.says(screen.page.locator(".notices"), "gpumeter has let go of the driver.*")


def test_no_driver_until_one_is_installed(node, screen, expect):
    library = node.folder / "later" / SIMULATOR.name
    screen.open(node.load("geforce").start(f"--nvml-library={library}", demo=False, interval=CALM))
    screen.says(screen.page.get_by_role("status"), "No NVIDIA driver is installed: .* Install the driver, .*")
    screen.says(screen.tile("Free"), f"Free {DASH}")
    expect(screen.page.get_by_text("SIMULATED")).to_have_count(0)
    library.parent.mkdir()
    library.symlink_to(SIMULATOR)
    expect(screen.card(0)).to_be_visible()
    expect(screen.page.get_by_role("status")).to_be_empty()


def test_a_lost_connection_and_a_restarted_agent(node, screen, expect):
    screen.expects_failed_requests = True
    agent = node.load(gpus=[gpu(0, load=80)], host=host()).start(interval=CALM)
    screen.open(agent)
    screen.chart_says(0, "Load", "from 80% to 80%")
    agent.stop()
    screen.says(screen.page.get_by_role("alert"), "Connection lost: the agent does not answer. Nothing below is live.*")
    screen.says(screen.standing(0), r"\d+s old")
    screen.says(screen.tile("Free"), f"Free {DASH}")
    screen.says(screen.tile("Health"), f"Health {DASH}")
    expect(screen.page).to_have_title(re.compile("^Connection lost"))

    node.edit(gpus=[gpu(0, load=20)])
    node.start(f"--web.listen-address=127.0.0.1:{agent.port}", interval=CALM)
    screen.says(screen.standing(0), "free")
    expect(screen.page.get_by_role("alert")).to_be_empty()
    screen.chart_says(0, "Load", "from 20% to 80%")


def test_a_frozen_agent_gets_one_request_at_a_time(node, screen, expect):
    agent = node.load(gpus=[gpu(0)], host=host()).start(interval=CALM)
    screen.page.add_init_script(
        """{
          const real = fetch;
          let open = 0;
          window.mostOpen = 0;
          window.fetch = (...request) => {
            window.mostOpen = Math.max(window.mostOpen, ++open);
            return real(...request).finally(() => open--);
          };
        }"""
    )
    screen.expects_failed_requests = True
    screen.open(agent)
    screen.says(screen.standing(0), "free")
    agent.process.send_signal(signal.SIGSTOP)
    try:
        screen.says(screen.standing(0), r"\d+s old")
        expect(screen.page.get_by_role("alert")).to_contain_text("Connection lost")
    finally:
        agent.process.send_signal(signal.SIGCONT)
    screen.says(screen.standing(0), "free")
    assert screen.page.evaluate("mostOpen") == 1


def test_a_hidden_tab_asks_nothing_and_catches_up(node, screen, expect):
    agent = node.load(gpus=[gpu(0, load=20)], host=host()).start(interval=1)
    screen.open(agent)
    screen.chart_says(0, "Load", "from 20% to 20%")
    screen.page.evaluate(SET_HIDDEN, True)
    screen.page.wait_for_function("() => !document.title.includes('free')")
    asked = len(screen.requests)
    for load in (90, 30):
        node.edit(gpus=[gpu(0, load=load)])
        agent.until(
            lambda _: load / 100 in json.loads(agent.get("/api/v1/history").body)["gpus"][0]["utilization_ratio"]
        )
    expect(screen.liveness).not_to_have_text("Live")
    assert len(screen.requests) == asked
    screen.page.evaluate(SET_HIDDEN, False)
    screen.chart_says(0, "Load", "from 20% to 90%")
