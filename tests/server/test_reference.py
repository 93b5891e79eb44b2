"""The OpenAPI document and the written reference agree with the server."""

import re
import subprocess
from pathlib import Path

import jsonschema
from openapi_spec_validator import validate

from laurels.api.errors import STATUS_OF_CODE

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"


def test_the_openapi_document_is_valid_and_has_every_operation(local):
    document = local.ok("GET", "/openapi.json", None)
    validate(document)
    described = {(method.upper(), path) for path, methods in document["paths"].items() for method in methods}
    served = {
        (route.method, route.path) for route in local.app.router.routes if route.path.startswith("/v1/")
    }
    assert described == served
    referred = set(re.findall(r"#/components/schemas/(\w+)", str(document)))
    assert referred <= set(document["components"]["schemas"])


def test_replies_match_their_schemas(admin, new_board):
    document = admin.get("/openapi.json").json()
    checked, required = 0, {"rank": {"score": 1}, "search": {"q": "ada"}}
    league = {"size": 2, "divisions": ["low"]}
    board = new_board(
        {"ada": 1.5, "bo": 2}, decimals=1, windows=["daily"], segments=["country"], league=league
    )
    for template, methods in document["paths"].items():
        if (
            "get" in methods
            and template.startswith("/v1/boards/{board}")
            and not template.endswith(("live", "export"))
        ):
            path = template.replace("/v1/boards/{board}", board).format(player="ada", attr="country")
            reply = admin.get(path, params=required.get(path.rpartition("/")[2])).raise_for_status()
            schema = methods["get"]["responses"]["200"]["content"]["application/json"]["schema"]
            jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(
                reply.json()
            )
            checked += 1
    assert checked >= 10


def test_the_docs_page_lists_the_routes_and_needs_no_other_host(keyless):
    page = keyless.get("/docs").text
    assert all(f"<code>{path}</code>" in page for path in keyless.get("/openapi.json").json()["paths"])
    assert not re.search("<script|https?://[^<]*[\"']>", page)


def test_the_reference_lists_every_route(local):
    listed = set(re.findall(r"^\| `([A-Z]+ /\S*)` \|", (REFERENCE / "http.md").read_text(), re.MULTILINE))
    assert {f"{route.method} {route.path}" for route in local.app.router.routes} - listed == set()


def test_the_reference_lists_every_error_code_with_its_status():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \|", (REFERENCE / "errors.md").read_text(), re.MULTILINE)
    assert {code: int(status) for code, status in rows} == STATUS_OF_CODE


def test_the_references_shell_examples_work(server, admin, tmp_path):
    (tmp_path / "laurels-data").symlink_to(server.folder)
    blocks = re.findall(r"```sh\n(.*?)```", (REFERENCE / "http.md").read_text(), re.DOTALL)
    script = "".join(blocks).replace("http://127.0.0.1:8750", server.url)
    script = script.replace("curl ", "curl --fail --noproxy '*' ")
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True)
    assert [entry["player"] for entry in admin.get("/v1/boards/arena/top").json()["entries"]] == ["ada", "bo"]
