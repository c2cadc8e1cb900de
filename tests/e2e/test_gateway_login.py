"""`login`, against the example server of the official TypeScript SDK."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import httpx2
import pytest
from conftest import BINARY, Cell
from gateway_servers import Gateway, gateway
from mcp_clients import PATIENCE, listening, running, script, text, wire
from shell_skill import line

Login = subprocess.Popen[bytes]


@contextmanager
def protected(cell: Cell, lifetime: int | None = None) -> Iterator[Gateway]:
    cell.env["LIFETIME"] = str(lifetime or "")
    with listening(cell, "node", script(cell, "oauth.mjs"), "--oauth", "--oauth-strict") as url:
        # The example knows itself by this name.
        yield gateway(cell, hosted={"url": url.replace("127.0.0.1", "localhost")})


def approve(page: str, _: Login) -> None:
    assert httpx2.get(page, follow_redirects=True, trust_env=False).status_code == 200


def log_in(cell: Cell, browser: Callable[[str, Login], None] = approve) -> int:
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(cell, BINARY, "login", "hosted", **pipes) as login:
        assert login.stderr
        browser(login.stderr.readline().decode().removeprefix("open: ").strip(), login)
        return login.wait(PATIENCE)


def way_back(page: str) -> httpx2.URL:
    return httpx2.URL(httpx2.get(page, trust_env=False).headers["location"])


def greet(servers: Gateway, code: int = 0) -> Any:
    return servers.call("hosted__greet", {"name": "Ada"}, code=code)


def tokens(cell: Cell) -> dict[str, Any]:
    return dict(json.loads((cell.home / "logins/hosted.json").read_text())["credentials"]["token_response"])


def test_from_a_refusal_through_a_login_to_a_logout(cell: Cell) -> None:
    with protected(cell) as servers, wire(cell) as agent:
        assert "skillcell login hosted" in greet(servers, code=3)["error"]["hint"]
        assert agent.call("hosted__greet", name="Ada")["isError"]
        assert log_in(cell) == 0
        assert greet(servers)["data"] == text(agent.call("hosted__greet", name="Ada")) == "Hello, Ada!"
        assert "hosted__greet" in cell.run("search", "greeting").stdout
        cell.run("logout", "hosted")
        greet(servers, code=3)


def test_tokens_are_private_and_only_for_their_address(python_cell: Cell) -> None:
    cell = python_cell
    with protected(cell) as servers:
        log_in(cell)
        file, token = cell.home / "logins/hosted.json", tokens(cell)["access_token"]
        assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        assert token not in line(cell, f"cat {file}", "--read", cell.home.parent, code=None).stdout
        assert token not in json.dumps(greet(servers)) + cell.run("log", "--json").stdout
        config = cell.home / "mcp.json"
        config.write_text(config.read_text().replace("/mcp", "/mcp?other"))
        greet(servers, code=3)


def test_a_token_that_has_run_out_is_refreshed_by_one_process_at_a_time(cell: Cell) -> None:
    with protected(cell, lifetime=3) as servers, wire(cell) as agent:
        log_in(cell)
        assert text(agent.call("hosted__greet", name="Ada")) == "Hello, Ada!"
        first = tokens(cell)
        time.sleep(3.5)
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(lambda _: greet(servers)["data"], range(3))) == ["Hello, Ada!"] * 3
        assert text(agent.call("hosted__greet", name="Ada")) == "Hello, Ada!"
        assert tokens(cell)["refresh_token"] != first["refresh_token"]


def test_a_refresh_that_is_refused_asks_for_a_login(cell: Cell) -> None:
    with protected(cell, lifetime=2) as servers:
        log_in(cell)
        file = cell.home / "logins/hosted.json"
        file.write_text(file.read_text().replace(tokens(cell)["refresh_token"], "revoked"))
        time.sleep(2.5)
        assert "skillcell login hosted" in greet(servers, code=3)["error"]["hint"]


def test_a_browser_on_another_machine_and_a_visit_that_is_not_ours(cell: Cell) -> None:
    def paste(page: str, login: Login) -> None:
        back = way_back(page)
        assert httpx2.get(back.copy_set_param("state", "forged"), trust_env=False).status_code == 404
        assert login.stdin
        login.stdin.write(f"{back}\n".encode())
        login.stdin.flush()

    with protected(cell) as servers:
        assert log_in(cell, paste) == 0
        assert greet(servers)["error"] is None


def test_a_login_that_the_user_declines_keeps_nothing(cell: Cell) -> None:
    def decline(page: str, _: Login) -> None:
        httpx2.get(way_back(page).copy_remove_param("code").copy_set_param("error", "access_denied"), trust_env=False)

    with protected(cell) as servers:
        assert log_in(cell, decline) == 3
        greet(servers, code=3)


@pytest.mark.parametrize(("server", "words"), [("db", "has no `url`"), ("absent", "absent")])
def test_a_server_that_has_no_login(cell: Cell, server: str, words: str) -> None:
    gateway(cell, "db")
    assert words in cell.run("login", server, code=2).stderr
