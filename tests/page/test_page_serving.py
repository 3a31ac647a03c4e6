"""The page comes whole from the binary, wherever and however the agent is reached."""

import gzip
import re

from screen import CALM
from fakes import bcrypt


def test_the_files_are_served_with_their_types_and_uplots_licence(node):
    agent = node.load("geforce").start()
    page = agent.get("/")
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert gzip.decompress(agent.get("/", {"Accept-Encoding": "gzip"}).body) == page.body
    types = {
        path: agent.get(f"/{path}").headers.get_content_type()
        for path in re.findall(r'(?:src|href)="(\w+\.\w+)"', page.body.decode())
    }
    assert types == {"icon.svg": "image/svg+xml", "page.css": "text/css", "page.js": "text/javascript"}
    script = agent.get("/page.js").body
    assert b"Leon Sorokin" in script and b"Permission is hereby granted" in script


def test_its_policy_forbids_markup_from_strings_and_other_origins(node, screen):
    agent = node.load("geforce").start(interval=CALM)
    other = node.start(interval=CALM)
    screen.open(agent)
    violated = screen.page.evaluate(
        """url => new Promise(resolve => {
          const directives = [];
          document.onsecuritypolicyviolation = event => {
            if (directives.push(event.effectiveDirective) === 2) resolve(directives);
          };
          setTimeout(() => resolve(directives), 30000);
          try { document.createElement("p").innerHTML = "<b></b>"; } catch {}
          fetch(url).catch(() => {});
        })""",
        f"http://127.0.0.1:{other.port}/healthz",
    )
    assert sorted(violated) == ["connect-src", "require-trusted-types-for"]
    screen.after_updates(0)
    screen.errors.clear()


def test_under_a_proxys_path(node, screen, expect):
    agent = node.load("geforce").start(interval=CALM)
    prefix = "gpu/node-1/"
    screen.page.route(f"**/{prefix}**", lambda route: route.continue_(url=route.request.url.replace(prefix, "")))
    asked = []
    screen.page.route("**", lambda route: (asked.append(route.request.url), route.fallback()))
    screen.open(agent, prefix)
    expect(screen.chart(0, "Load")).to_be_visible()
    assert len(asked) >= 5 and all(prefix in url for url in asked)


def test_with_a_password_in_the_address(node, screen, expect):
    config = node.folder / "web.yml"
    config.write_text(f"basic_auth_users:\n  wall: {bcrypt('lobby')}\n")
    screen.open(node.load("geforce").start(f"--web.config.file={config}", interval=CALM), login="wall:lobby@")
    screen.page.get_by_role("button", name="Dark").click()
    expect(screen.chart(0, "Load")).to_be_visible()
    assert screen.page.url.endswith("/?theme=dark")


def test_an_upgraded_agent_reloads_the_page(node, screen):
    screen.open(node.load("geforce").start(interval=CALM))

    def upgraded(route):
        route.fulfill(json={**route.fetch().json(), "gpumeter_version": "99.0.0"})

    with screen.page.expect_event("load"):
        screen.page.route("**/snapshot?watch", upgraded)
    screen.says(screen.page.locator(".versions"), r".* gpumeter 99\.0\.0")
