"""The process table and the ledger, and working in them while they update."""

from pytest import approx

from hosts import as_user, gpu, host, on_gpu
from screen import CALM
from support import GIB, MIB


def two_users(node, first_load=10):
    """Ann has one process on both GPUs, and Bo two on the second."""
    gpus = [
        gpu(0, on_gpu(100, first_load, memory=2 * GIB)),
        gpu(1, on_gpu(100, 20, memory=4 * GIB), on_gpu(99, 30, memory=8 * GIB), on_gpu(1000, 5, memory=512 * MIB)),
    ]
    processes = [as_user(100, 1000), as_user(99, 1001, command="render"), as_user(1000, 1001)]
    return node.load(gpus=gpus, host=host(*processes))


def test_processes_sort_filter_and_group_by_keyboard(node, screen, expect):
    screen.open(two_users(node).start(interval=CALM))
    panel, pids, keyboard = screen.panel("Processes"), screen.column("Processes", "PID"), screen.page.keyboard
    expect(screen.column("Processes", "Memory")).to_have_text(["8.0G", "4.0G", "2.0G", "512M"])
    keyboard.press("/")
    keyboard.type("BO pyth")
    expect(pids).to_have_text(["1000"])
    panel.get_by_role("searchbox").fill("gpu:0")
    expect(pids).to_have_text(["100"])
    panel.get_by_role("searchbox").fill("nothing")
    expect(panel).to_contain_text("Nothing matches the filter")
    keyboard.press("Escape")
    for key in ("Tab", "Tab", "Enter"):
        keyboard.press(key)
    expect(pids).to_have_text(["99", "100", "100", "1000"])
    keyboard.press("Space")
    expect(pids).to_have_text(["1000", "100", "100", "99"])
    expect(panel.get_by_role("columnheader", name="PID")).to_have_attribute("aria-sort", "descending")

    panel.get_by_role("button", name="Load").press("Enter")
    panel.get_by_role("button", name="Group by owner").press("Enter")
    screen.page.reload()
    expect(pids).to_have_text(["", "99", "1000", "", "100", "100"])
    # The simulator gives each process 1G of the host's memory, which Ann's has once.
    screen.says(
        panel.locator('[data-kind="group"]'),
        r"1 2 processes user bo 35% 0% 0% 0% 8\.5G 0% 2\.0G 0, 1 1 process user ann 30% 0% 0% 0% 6\.0G 0% 1\.0G",
    )
    screen.card(1).get_by_role("button", name="Details of GPU 1").press("Enter")
    screen.page.get_by_label("Chart").select_option("temperature")
    expect(screen.card(1).get_by_role("img")).to_have_count(1)
    expect(screen.chart(1, "Temperature")).to_be_visible()


def test_updates_leave_focus_selection_and_scroll_alone(node, screen, expect):
    screen.page.set_viewport_size({"width": 800, "height": 600})
    screen.open(two_users(node).start(interval=CALM), "?processes.sort=-Load")
    loads, search = screen.column("Processes", "Load"), screen.panel("Processes").get_by_role("searchbox")
    expect(loads).to_have_text(["30%", "20%", "10%", "5%"])
    search.click()
    screen.page.keyboard.type("us")
    place = search.bounding_box()["y"]
    screen.after_updates(1)
    screen.page.keyboard.type("er")
    expect(search).to_have_value("user")
    assert screen.page.evaluate("scrollY") > 0 and search.bounding_box()["y"] == approx(place, abs=1)

    screen.column("Processes", "Owner").nth(2).select_text()
    two_users(node, first_load=70)
    expect(loads).to_have_text(["30%", "20%", "70%", "5%"])
    assert screen.page.evaluate("getSelection().toString().trim()") == "user ann"
    screen.page.evaluate("getSelection().empty()")
    expect(loads).to_have_text(["70%", "30%", "20%", "5%"])


def test_the_ledger_adds_up_a_workloads_gpus(node, screen, expect):
    node.load(gpus=[gpu(index, on_gpu(100, 50)) for index in range(2)] + [gpu(2)], host=host(as_user(100, 1000)))
    screen.open(node.start(interval=CALM))
    rows = screen.panel("Workloads").locator("tbody tr")
    screen.says(rows.first, "user ann 0, 1 busy .*")
    screen.says(rows.last, "nobody 2 .*")

    # Hours are not to be waited for, so each account is given ten of them: at half load, an H100 draws 348 W.
    def ten_hours_on(route):
        snapshot = route.fetch().json()
        for one in snapshot["gpus"][:2]:
            for workload in one["workloads"]:
                if workload["owner"]["kind"] == "user":
                    workload.update(held_seconds=36030, busy_seconds=18015, energy_joules=348 * 36030)
        route.fulfill(json=snapshot)

    screen.page.route("**/snapshot?watch", ten_hours_on)
    screen.says(rows.first, r"user ann 0, 1 busy 20h 01m 10h 00m 50% 6\.97 kWh \d+.")
    node.edit(gpus=[gpu(index) for index in range(3)], host=host())
    screen.says(rows.first, "user ann 0, 1 ended 20h 01m .*")


def test_1024_processes_come_in_pages_and_leave_nothing_behind(node, screen, expect):
    def crowd(first_pid):
        pids = range(first_pid, first_pid + 1024)
        gpus = [gpu(index, *(on_gpu(pid, memory=MIB) for pid in pids[index::8])) for index in range(8)]
        return node.load(gpus=gpus, host=host(*(as_user(pid, 2000 + pid % 64) for pid in pids)))

    def nodes_alive(first_pid):
        expect(screen.column("Processes", "PID")).to_have_text([str(first_pid + row) for row in range(25)])
        screen.says(screen.panel("Processes").locator(".count"), "1024")
        screen.says(screen.panel("Workloads").locator(".count"), "64")
        devtools.send("HeapProfiler.collectGarbage")
        return devtools.send("Memory.getDOMCounters")["nodes"]

    devtools = screen.page.context.new_cdp_session(screen.page)
    screen.open(crowd(10000).start(interval=CALM), "?processes.sort=PID")
    screen.says(screen.card(0).locator(".more"), "and 5 more")
    before = nodes_alive(10000)
    crowd(20000)
    # A page of the process table alone is 800 nodes.
    assert nodes_alive(20000) < before + 400 < 6000
    screen.panel("Processes").get_by_role("button", name="Next").click()
    expect(screen.column("Processes", "PID").first).to_have_text("20025")
    expect(screen.panel("Processes")).to_contain_text("Page 2 of 41")
    screen.panel("Processes").get_by_role("searchbox").fill("21023")
    expect(screen.column("Processes", "PID")).to_have_text(["21023"])
    assert screen.shows_every_card()
