"""The page says which GPU is free, who holds the others, and what they do, in the scenario's own figures."""

import re

from hosts import as_user, container_id, docker_record, gpu, host, in_docker, in_pod, on_gpu
from screen import CALM, DASH, PHONE
from support import GIB


def test_eight_gpus_at_a_glance(node, screen, expect):
    screen.open(node.load().start(interval=CALM))
    expect(screen.page.get_by_text("SIMULATED", exact=True)).to_be_visible()
    expect(screen.page.get_by_role("link", name="Metrics")).to_have_attribute("href", "metrics")
    for index, owners in enumerate(
        ["job 4211 (mlteam)"] * 3
        + ["job 4230 (chemlab)", "pod serving/chat-0|pod search/embed-0", "container finetune", "user guest"]
    ):
        expect(screen.card(index).locator(".holders .name")).to_have_text(owners.split("|"))
    screen.says(screen.tile("Free"), "Free 1 of 8 GPU 7")
    screen.says(screen.tile("Health"), "Health Good no XIDs")
    screen.says(screen.tile("GPU memory"), "GPU memory 307G of 637G")
    screen.says(screen.tile("Host CPU"), r"Host CPU \d+% of \d+ cores?")
    screen.meters_say(7, {"Memory": "0 / 79.6G", "Power": "70W / 700W", "Temp": "41°C", "PCIe": "↑ 1M/s ↓ 2M/s"})
    screen.says(screen.tile("Held but idle"), "Held but idle 2 of 8 GPU 3, 6")
    screen.says(screen.page.locator("article header .chip"), r"busy busy busy idle \d+. busy busy idle \d+. free")
    assert screen.shows_every_card()

    assert screen.barriers() == []
    screen.page.emulate_media(color_scheme="dark")
    expect(screen.page.locator("html")).to_have_css("color-scheme", "dark")
    assert screen.barriers() == []
    screen.page.get_by_role("button", name="Light").click()
    screen.page.reload()
    expect(screen.page.locator("html")).to_have_css("color-scheme", "light")


def test_every_meter_and_chart_of_a_working_gpu(node, screen, expect):
    """Half load is midway between the idle and busy answers of sim/cards/h100.yaml."""
    card = gpu(0, on_gpu(100, sm=50))
    card["answers"].update({"EncoderUtilization": [60, 200000], "DecoderUtilization": [35, 200000]})
    screen.open(node.load(gpus=[card], host=host(as_user(100, 1000))).start(interval=CALM))
    screen.says(screen.card(0).locator(".hero"), "Load 50%")
    screen.meters_say(0, {"Memory": "1.0G / 79.6G", "Power": "348W / 700W", "Temp": "50°C", "Mem bus": "2[78]%"})
    screen.meters_say(
        0, {"SM": "45%", "Tensor": "30%", "Encoder": "60%", "Decoder": "35%", "PCIe": "↑ 401M/s ↓ 1.5G/s"}
    )
    screen.meters_say(0, {"NVLink": r"↑ 34\.\dG/s ↓ 25\.\dG/s"})
    # The points of the agent's history and the page's own are on one line, so both must mean the same.
    screen.after_updates(1)
    for line, level in {"Load": "50%", "Memory": "1.0G", "Power": "348W", "Temperature": "50°C", "SM": "45%"}.items():
        screen.chart_says(0, line, f"from {level} to {level}")
    screen.chart_says(0, "NVLink", r".*PCIe from 1\.9G/s to 1\.9G/s")
    screen.says(screen.latest_readout(0, "Power"), r"\d+s ago Power 348W")


def test_charts_open_with_what_came_before_and_forget_it_after_five_minutes(node, screen):
    agent = node.load(gpus=[gpu(0, load=80)]).serve(interval=1)
    node.edit(gpus=[gpu(0, load=20)])
    agent.until(lambda metrics: metrics.get("gpu_utilization_ratio", gpu=0) == 0.2)
    screen.open(agent)
    screen.chart_says(0, "Load", "from 20% to 80%")
    # Only the time at 80% can have put blue there.
    screen.page.wait_for_function(
        """() => {
          const canvas = document.querySelector("canvas");
          const upperHalf = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height / 2).data;
          return upperHalf.some((red, at, all) => at % 4 === 0 && all[at + 3] > 128 && all[at + 2] - red > 100);
        }"""
    )

    def five_minutes_on(route):
        snapshot = route.fetch().json()
        route.fulfill(json={**snapshot, "timestamp_seconds": snapshot["timestamp_seconds"] + 301})

    screen.page.route("**/snapshot?watch", five_minutes_on)
    screen.chart_says(0, "Load", "from 20% to 20%")


def test_mig_slices(node, screen):
    screen.open(node.load("h100-mig").start(interval=CALM))
    screen.says(screen.standing(0), "MIG, 4 slices")
    screen.says(
        screen.card(0).get_by_role("list", name="MIG slices"),
        r"0\.2 3g\.40gb user mlteam (7\d|8\d|90)% 30\.0G / 39\.5G "
        r"0\.3 2g\.20gb pod serving/chat-0 [2-6]\d% 12\.0G / 19\.6G "
        r"0\.9 1g\.10gb user guest (0%|idle \d+.) 2\.0G / 9\.8G "
        r"0\.10 1g\.10gb free 0% 0 / 9\.8G",
    )
    screen.says(screen.tile("Free"), r"Free 1 of 2 \+ 1 slice GPU 1 · slice 0\.10")


def test_what_cannot_be_measured_is_a_dash_and_never_idle(node, screen, expect):
    screen.open(node.load("a100-mig").start(interval=CALM))
    screen.says(screen.card(0).locator(".slices .load"), " ".join([DASH] * 3))
    screen.says(screen.card(0).locator(".hero"), f"Load {DASH}")
    screen.says(screen.tile("GPU load"), f"GPU load {DASH}")
    screen.says(screen.tile("Held but idle"), f"Held but idle {DASH} unknown for 0.2, 0.7")
    expect(screen.column("Workloads", "Busy")).to_have_text([DASH] * 3)
    expect(screen.column("Workloads", "Now")).to_have_text(["held", "held", ""])
    expect(screen.chart(0, "Power")).to_be_visible()
    expect(screen.chart(0, "Load")).to_have_count(0)


def test_a_gpu_is_free_only_if_that_is_certain(node, screen):
    hidden, unlisted = gpu(0), gpu(1)
    hidden["answers"]["Memory"] = [80 * GIB, 0, 2 * GIB]
    faults = [{"gpu": 1, "call": "ComputeRunningProcesses_v2", "error": "NO_PERMISSION"}]
    node.load(gpus=[hidden, unlisted, gpu(2), {"card": "gb10", "processes": [on_gpu(100, 5)]}], faults=faults)
    node.edit(host=host(as_user(100, 1000), files={"/proc/meminfo": "MemTotal: 67108864 kB\nMemAvailable: 1 kB\n"}))
    screen.open(node.start(interval=CALM))
    screen.says(screen.page.locator("article header .chip"), "in use, owner unknown cannot list processes free busy")
    screen.says(screen.tile("Free"), "Free 1 of 4 GPU 2 · unknown for 1")
    screen.meters_say(3, {"Memory": "1.0G / 64.0G"})


def test_sixteen_gpus_and_56_slices_fit_a_wall(node, screen, expect):
    slices = [{"card": "h100-1g.10gb", "instance": 7 + place} for place in range(7)]
    screen.open(node.load(gpus=[{"card": "h100", "count": 8, "slices": slices}], host=host()).start(interval=CALM))
    screen.says(screen.tile("Free"), "Free 56 of 56 slices .*")
    assert screen.shows_every_card()
    screen.open(node.load(gpus=[{"card": "h100", "count": 16}], host=host()).start(interval=CALM))
    screen.says(screen.tile("Free"), "Free 16 of 16 .*")
    assert screen.shows_every_card()


def test_a_geforce_on_a_phone(node, screen, expect):
    screen.page.set_viewport_size(PHONE)
    screen.open(node.load("geforce").start(interval=CALM))
    expect(screen.card(0).get_by_role("heading")).to_have_text("0 RTX 4080 SUPER")
    expect(screen.card(0).locator(".meter dt")).to_have_text(
        ["Memory", "Power", "Mem bus", "Temp", "Encoder", "Decoder", "Fan"]
    )
    expect(screen.column("Processes", "Type")).to_have_text(["C+G", "G"])
    assert screen.fits_width() and screen.barriers() == []


def test_hostile_names_stay_text(node, screen, expect):
    markup = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>"
    card = gpu(0, on_gpu(100), on_gpu(101), on_gpu(102))
    card["answers"].update({"Name": markup, "Serial": "<hr>"})
    pod = {"sandbox-namespace": "__proto__", "sandbox-name": "W" * 200, "container-name": "<b>c</b>"}
    annotations = ", ".join(f'"io.kubernetes.cri.{key}": "{value}"' for key, value in pod.items())
    files = {
        f"/var/lib/docker/containers/{container_id('a')}/config.v2.json": docker_record(markup, markup),
        f"/run/containerd/io.containerd.runtime.v2.task/k8s.io/{container_id('b')}/config.json": (
            f'{{"annotations": {{{annotations}}}}}'
        ),
    }
    processes = [
        {**in_docker(100, "a"), "command": "<svg onload=x>", "title": "train --token=hunter2"},
        {**in_pod(101, "b"), "command": "a\u202etxt.\x1b[2J"},
        as_user(102, 1000, command="constructor"),
    ]
    screen.page.set_viewport_size(PHONE)
    screen.open(node.load(gpus=[card], host=host(*processes, files=files)).start(interval=CALM), "?processes.sort=PID")
    expect(screen.card(0).get_by_role("heading")).to_have_text(f"0 {markup}")
    expect(screen.column("Processes", "Command")).to_have_text(
        ["<svg onload=x>", "a\ufffdtxt.\ufffd[2J", "constructor"]
    )
    owners = [f"container {markup}", re.compile("^pod __proto__/W{100}"), "user ann"]
    expect(screen.column("Processes", "Owner")).to_have_text(owners)
    expect(screen.panel("Workloads")).to_contain_text("<b>c</b>")
    expect(screen.page.locator("main").locator("img, script, svg, hr")).to_have_count(0)
    assert screen.fits_width() and "hunter2" not in screen.page.content()
