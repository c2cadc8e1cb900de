"""When a composite's steps start, and that none is taken twice."""

import json

from conftest import Cell
from gateway_servers import gateway, step
from mcp_clients import wait_for, wire
from probe_skill import SKILLS, composite

GRANT = (*SKILLS, "--tool", "db__*", "--tool", "odd__*", "--tool", "down__*")
DOWN = {"command": "false"}
REQUIRED = {"required": True}


def test_a_step_waits_for_what_it_refers_to_and_nothing_else(cell: Cell) -> None:
    """`stuck` never ends, so `save` can start only while it is running."""
    servers = gateway(cell, "db", "odd")
    calls = {
        "stuck": step("odd__stall") | REQUIRED,
        "blocked": step("db__describe_table", table="$stuck"),
        "found": step("db__find_customer", email="a@example.com"),
        "save": step("db__insert", table="places", row="$found.address"),
    }
    composite(cell, calls)
    with wire(cell, *GRANT, "--timeout", "10m") as server:
        call = server.start_call("demo__all")
        wait_for(lambda: {"odd__stall", "db__insert"} <= set(servers.called()))
        assert dict(servers.calls()) == {
            "odd__stall": {},
            "db__find_customer": {"email": "a@example.com"},
            "db__insert": {"table": "places", "row": {"city": "Oslo"}},
        }
        server.notify("notifications/cancelled", {"requestId": call})
        wait_for(lambda: "odd__cancelled" in servers.called())
    assert "db__describe_table" not in servers.called()


def test_a_composite_is_not_tried_again_once_a_step_was_sent(cell: Cell) -> None:
    """The step that fails was never sent, but that is not true of the whole."""
    servers = gateway(cell, "db", down=DOWN)
    calls = {"save": step("db__insert", table="t", row={}), "tell": step("down__tell", saved="$save") | REQUIRED}
    composite(cell, calls)
    failed = servers.route("demo__all {}", *GRANT, code=1)
    assert servers.called() == ["db__insert"]
    assert failed["data"]["attempts"] == 1
    assert "may have taken effect" in json.dumps(failed), failed
